// The verdict, the groups of failures, the RDS nodes, and the latency percentiles.

const FINDINGS_AT_FIRST = 4;
const FINDINGS_AT_A_TIME = 50;
const PERCENTILES = [50, 90, 99, 100];
const INPUTS_NAMED = 5;

// Of the whole input, whatever the command's filters have left out.
function verdictText(failures) {
  const all = counted(connections.length + data.leftOut, "connection");
  if (failures > 0) return `${numberText(failures)} of ${all} failed`;
  if (data.aProgramFailed) return "A program failed outside any connection";
  if (connections.length + data.leftOut === 0) return "No RDMA connections were recorded";
  return `${all}, none failed`;
}

function inputsText() {
  const names = data.inputs.slice(0, INPUTS_NAMED).map(textAt).join(", ");
  const more = data.inputs.length - INPUTS_NAMED;
  return more > 0 ? `${names} and ${numberText(more)} more` : names;
}

function filterNote() {
  const failed = data.leftOutFailed === 0 ? "none" : numberText(data.leftOutFailed);
  return `This page lists only ${numberText(connections.length)}. The command's filters left out ` +
    `${counted(data.leftOut, "connection")}, of which ${failed} failed.`;
}

function drawHeader() {
  const counts = countsBy(toneOf);
  const failures = (counts.get("failed") ?? 0) + data.leftOutFailed;
  byId("verdict").textContent = verdictText(failures);
  byId("inputs").textContent = inputsText();
  byId("date").textContent =
    data.began === null ? "" : `recorded ${timeText(data.began).split(".")[0]} UTC`;
  document.title = `${verdictText(failures)} - ${inputsText()} - iwarp explain`;

  const shares = {
    failed: failures,
    fine: counts.get("fine"),
    unknown: (counts.get("unknown") ?? 0) + data.leftOut - data.leftOutFailed,
  };
  byId("shares").append(...Object.entries(shares).filter(([, count]) => count > 0)
    .map(([tone, count]) => html("span", { class: tone, style: `flex: ${count}` })));

  const gaps = [...data.damage, ...data.gaps, ...data.notes].map(textAt);
  if (data.leftOut > 0) gaps.unshift(filterNote());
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
        `List all ${numberText(size)}`)),
    html("p", {}, example.summary),
    adviceBox(example.advice));
}

function drawFindings(onGroupChosen) {
  const waiting = groups.filter((group) => group.failed);
  const more = byId("more-findings");
  const show = (count) => {
    byId("findings").append(...waiting.splice(0, count).map((group) => finding(group, onGroupChosen)));
    more.textContent = `Show more (${numberText(waiting.length)})`;
    more.hidden = waiting.length === 0;
  };
  more.closest("section").hidden = waiting.length + data.programFailures.length === 0;
  byId("findings").append(...data.programFailures.map((text) =>
    html("li", {},
      html("div", { class: "heading" }, badge({ failed: true, label: "outside any connection" })),
      html("p", {}, textAt(text)))));
  more.addEventListener("click", () => {
    const first = byId("findings").children.length;
    show(FINDINGS_AT_A_TIME);
    byId("findings").children[first].querySelector("a").focus();
  });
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

const sumOf = (times) => times.reduce((sum, time) => sum + time, 0);

// Only finished set-ups count, so that the phases' shares add up to the total.
function drawLatency(listed) {
  const finished = listed.filter(({ setUp }) => setUp !== null);
  const total = sumOf(finished.map(({ setUp }) => setUp));
  const row = (name, timeOf) => {
    const sorted = Float64Array.from(finished.map(timeOf).filter((time) => time !== null)).sort();
    if (sumOf(sorted) === 0) return [];
    const cells = [
      `${((100 * sumOf(sorted)) / total).toFixed(1)}%`,
      ...PERCENTILES.map((percent) => durationText(percentile(sorted, percent))),
    ];
    return html("tr", {}, html("th", { scope: "row" }, name),
      cells.map((text) => html("td", { class: "number" }, text)));
  };
  byId("latency").closest("section").hidden = total === 0;
  byId("measured").textContent = `of ${counted(finished.length, "listed connection")} that came up`;
  byId("latency").tBodies[0].replaceChildren(
    ...PHASES.flatMap((name, phase) => row(name, ({ phases }) => phases[phase])));
  byId("latency").tFoot.replaceChildren(...[row("Total", ({ setUp }) => setUp)].flat());
}
