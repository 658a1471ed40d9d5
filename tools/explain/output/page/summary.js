// The verdict, the groups of failures, the RDS nodes, and the latency percentiles.

const FINDINGS_AT_FIRST = 4;
const FINDINGS_AT_A_TIME = 50;
const PERCENTILES = [50, 90, 99, 100];

function verdictText(failures) {
  if (data.recorded === 0) return "No RDMA connections were recorded";
  const all = counted(connections.length, "connection");
  return failures > 0 ? `${numberText(failures)} of ${all} failed` : `${all}, none failed`;
}

function drawVerdict() {
  const tones = countsBy(toneOf);
  byId("verdict").textContent = verdictText(tones.get("failed") ?? 0);
  document.title = `${byId("verdict").textContent} - iwarp explain`;
  byId("inputs").textContent = byId("inputs").title = data.inputs.map(textAt).join(" ");
  for (const [tone, count] of tones) {
    byId("shares").append(html("span", { class: tone, style: `flex: ${count}` }));
  }

  const gaps = [...data.damage, ...data.gaps, ...data.notes].map(textAt);
  const hidden = data.recorded - connections.length;
  if (hidden > 0) gaps.push(`The command's filters left out ${counted(hidden, "connection")}.`);
  byId("gaps").append(...gaps.map((gap) => html("li", {}, gap)));
}

function finding(group, onGroupChosen) {
  const [example] = group.connections;
  const size = group.connections.length;
  return html("li", {},
    html("div", { class: "heading" },
      html("a", { href: `#${example.number}` }, `#${example.number}`),
      badge(group),
      html("code", {}, `to ${group.responder}`),
      size === 1 ? null : html("button", { type: "button", click: () => onGroupChosen(group) },
        `List all ${numberText(size)} alike`)),
    html("p", {}, example.summary));
}

function drawFindings(onGroupChosen) {
  const waiting = groups.filter((group) => group.failed);
  const more = byId("more-findings");
  const show = (count) => {
    byId("findings").append(...waiting.splice(0, count).map((group) => finding(group, onGroupChosen)));
    more.textContent = `Show more (${numberText(waiting.length)})`;
    more.hidden = waiting.length === 0;
  };
  more.closest("section").hidden = waiting.length === 0;
  more.addEventListener("click", () => show(FINDINGS_AT_A_TIME));
  show(FINDINGS_AT_FIRST);
}

function rdsLine([text, numbers, more]) {
  const links = numbers.flatMap((number) => [" ", html("a", { href: `#${number}` }, `#${number}`)]);
  return html("p", {}, textAt(text), links, more > 0 ? ` and ${numberText(more)} more` : null);
}

function drawRds() {
  byId("rds").closest("section").hidden = data.rds.length === 0;
  byId("rds").append(...data.rds.map(([title, ...lines]) =>
    html("li", {}, html("b", {}, textAt(title)), lines.map(rdsLine))));
}

// By nearest rank, so that each is a time that was measured.
const percentile = (sorted, percent) => sorted[Math.ceil((sorted.length * percent) / 100) - 1];

function drawLatency(listed) {
  const cell = (text) => html("td", { class: "number" }, text);
  byId("latency").tBodies[0].replaceChildren(...PHASES.map((name, phase) => {
    const times = listed.map(({ phases }) => phases[phase]).filter((time) => time !== null);
    const sorted = Float64Array.from(times).sort();
    return html("tr", {}, html("th", { scope: "row" }, name), cell(numberText(times.length)),
      PERCENTILES.map((percent) => cell(durationText(percentile(sorted, percent) ?? null))));
  }));
}
