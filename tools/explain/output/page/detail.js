// All that is known of one connection.

// Each state's bar is its share of the longest stay.
function pathThroughStates(connection, role) {
  const stays = connection.end(role)?.stays ?? [];
  if (stays.length === 0) return null;
  const longest = Math.max(1, ...stays.map(({ duration }) => duration));
  return html("div", {},
    html("h3", {}, `States of the ${role}`),
    html("ol", { class: "path" }, stays.map(({ state, duration, visits }) =>
      html("li", { style: `--share: ${(100 * duration) / longest}%` },
        html("span", {}, visits > 1 ? `${state} \u00d7${visits}` : state),
        html("span", {},
          duration === null && state !== "CLOSED" ? "last seen" : durationText(duration))))));
}

function factList(connection) {
  const phases = PHASES.flatMap((name, phase) =>
    connection.phases[phase] === null ? [] : [`${name} ${durationText(connection.phases[phase])}`]);
  const facts = [
    ["Cause", connection.group.cause],
    ["Began", connection.start === null ? "" : `${timeText(connection.start)} UTC`],
    ["Set-up", phases.map((phase) => phase.replaceAll(" ", "\u00a0")).join(", ")],
    ...connection.facts(),
  ];
  return html("dl", {}, facts.filter(([, text]) => text !== "").flatMap(([label, text]) =>
    [html("dt", {}, label), html("dd", {}, text)]));
}

function detailsOf(connection) {
  const hasInferredStep = connection.rungs().some(({ kind, aside }) =>
    kind === "state" && aside.endsWith("*"));
  return html("div", {},
    html("h2", { class: "heading" },
      html("span", {}, `#${connection.number}`),
      badge(connection.group),
      html("code", {}, `${connection.initiator} \u2192 ${connection.responder}`)),
    html("p", { class: "summary" }, connection.summary),
    connection.advice === "" ? null :
      html("p", { class: "advice" }, html("b", {}, "Try: "), connection.advice),
    factList(connection),
    html("h3", {}, "Sequence"),
    html("div", { class: "scrolls" }, sequenceDiagram(connection)),
    !hasInferredStep ? null : html("p", { class: "faint" },
      "* inferred: the step was not seen, and is timed when it became known"),
    html("div", { class: "paths" }, ROLES.map((role) => pathThroughStates(connection, role))));
}
