// All that is known of one connection.

// Each state's bar is its share of the longest stay.
function pathThroughStates(connection, role) {
  const end = connection.end(role);
  if (end === null || end.stays.length === 0) return null;
  const longest = Math.max(1, ...end.stays.map(({ duration }) => duration));
  return html("div", {},
    html("h3", {}, `States of the ${role}`, end.replayed ? html("small", {}, " inferred") : null),
    html("ol", { class: "path" }, end.stays.map(({ state, duration, visits }) =>
      html("li", { style: `--share: ${(100 * duration) / longest}%` },
        html("span", {}, visits > 1 ? `${state} \u00d7${visits}` : state),
        html("span", {},
          duration === null && state !== "CLOSED" ? "last seen" : durationText(duration))))));
}

// Such as "540 us = TCP handshake 100 us + Request to answer 440 us".
function setUpText({ phases, setUp }) {
  const unbroken = (text) => text.replaceAll(" ", "\u00a0");
  const sum = PHASES.flatMap((name, phase) =>
    (phases[phase] ? [unbroken(`${name} ${durationText(phases[phase])}`)] : [])).join(" + ");
  if (sum === "") return "";
  return setUp === null ? `${sum} (incomplete)` : `${unbroken(durationText(setUp))} = ${sum}`;
}

function factList(connection) {
  const facts = [
    ["Cause", connection.group.cause],
    ["Began", connection.start === null ? "" : `${timeText(connection.start)} UTC`],
    ["Set-up", setUpText(connection)],
    ...connection.facts(),
  ];
  return html("dl", {}, facts.filter(([, text]) => text !== "").flatMap(([label, text]) =>
    [html("dt", {}, label), html("dd", {}, text)]));
}

function detailsOf(connection) {
  return html("div", {},
    html("h2", { class: "heading" },
      html("span", {}, `#${connection.number}`),
      badge(connection.group),
      html("code", {}, `${connection.initiator} \u2192 ${connection.responder}`)),
    html("p", { class: "summary" }, connection.summary),
    adviceBox(connection.advice),
    factList(connection),
    sequenceDiagram(connection),
    html("div", { class: "paths" }, ROLES.map((role) => pathThroughStates(connection, role))));
}
