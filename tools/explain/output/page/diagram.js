// The sequence diagram: the initiator's line on the left, the responder's on the right. It is text
// that page.css lays out, so it wraps to any width.

const REPLAYED_MARK = "\u2020";

const isTerminate = ({ kind, text }) => kind === "arrow" && text.startsWith("Terminate ");

// Both ends take the same input, whichever of them sent the Terminate.
function stateAside({ aside }, end) {
  if (!aside.startsWith("on TERMINATE") || end.sentTerminate === null) return aside;
  return `${aside} (${end.sentTerminate ? "sent" : "received"})`;
}

function arrowParts(rung) {
  const sender = html("span", { class: isTerminate(rung) ? "" : "unseen" }, ` from the ${rung.role}`);
  return [
    html("div", { class: "shaft" }, html("span", { class: "label" }, rung.text), sender),
    html("div", { class: "aside" }, rung.aside),
  ];
}

function stepParts(rung, end) {
  return [
    html("span", { class: "unseen" }, `${rung.role}: `),
    html("span", { class: "label" }, rung.text),
    html("span", { class: "aside" }, rung.aside === "" ? null : ` ${stateAside(rung, end)}`,
      end.replayed ? ` ${REPLAYED_MARK}` : null),
  ];
}

function rungItem(connection, rung, time) {
  const end = connection.end(rung.role);
  const classes = [rung.kind, rung.role];
  let parts = rung.text;
  if (rung.kind === "arrow") {
    parts = arrowParts(rung);
    if (isTerminate(rung)) classes.push("terminate");
  } else if (rung.kind !== "repeat") {
    parts = stepParts(rung, end);
    if (end.replayed) classes.push("replayed");
  }
  return html("li", { class: classes.join(" ") },
    html("span", { class: "time" }, time), html("div", { class: "lane" }, parts));
}

function endHeading(connection, role) {
  const end = connection.end(role);
  const name = end === null ? "(not recorded)" : end.replayed ? "(from a capture)" : end.program;
  return html("div", { class: role }, html("b", {}, role), ` ${name}`);
}

function legend(connection, rungs) {
  const notes = [];
  if (rungs.some(({ kind, aside }) => kind === "state" && aside.endsWith("*"))) {
    notes.push("* inferred: the step was not seen, and is timed when it became known");
  }
  if (ROLES.some((role) => connection.end(role)?.replayed)) {
    notes.push(`${REPLAYED_MARK} inferred: a capture shows only packets, so the step comes from ` +
      "replaying them through the state machine");
  }
  return notes.map((note) => html("p", { class: "legend faint" }, note));
}

function sequenceDiagram(connection) {
  const rungs = connection.rungs();
  if (rungs.length === 0) return null;
  const times = rungs.map(({ elapsed }) => (elapsed / 1e3).toFixed(Math.abs(elapsed) < 1e9 ? 3 : 0));
  const unrecorded = ROLES.filter((role) => connection.end(role) === null);
  return html("section", {},
    html("h3", {}, "Sequence"),
    legend(connection, rungs),
    html("div", {
      class: ["sequence", ...unrecorded.map((role) => `no-${role}`)].join(" "),
      style: `--time-width: ${Math.max(...times.map((time) => time.length))}ch`,
    },
    html("header", {}, html("span", { class: "time" }, "ms"),
      html("div", { class: "ends" }, ROLES.map((role) => endHeading(connection, role)))),
    html("ol", {}, rungs.map((rung, at) => rungItem(connection, rung, times[at])))));
}
