// The sequence diagram: the initiator's rail on the left, the responder's on the right.

const DIAGRAM_WIDTH = 580;
const RAILS = { initiator: 82, responder: DIAGRAM_WIDTH - 6 };
const MIDDLE = (RAILS.initiator + RAILS.responder) / 2;
const INWARD = { initiator: 1, responder: -1 };
const ANCHORS = { initiator: "start", responder: "end" };
const MARGIN = 14;
const LINE_HEIGHT = 14;
const LETTER_WIDTH = 6.65; // of the monospaced font in page.css
const LETTERS_ON_A_LINE = Math.floor((RAILS.responder - RAILS.initiator - 2 * MARGIN) / LETTER_WIDTH);

// SVG does not wrap text.
const LINE_PATTERN = new RegExp(`.{1,${LETTERS_ON_A_LINE}}(?: |$)|.{${LETTERS_ON_A_LINE}}`, "g");
const linesOf = (text) => (text.match(LINE_PATTERN) ?? []).map((line) => line.trimEnd());

// The first line stands on y = 0.
const textBlock = (lines, x, anchor) => lines.map((spans, row) =>
  svg("text", { x, y: row * LINE_HEIGHT, "text-anchor": anchor }, spans));

const spansOf = (text, kind) => linesOf(text).map((line) => svg("tspan", { class: kind }, line));

// Each of these returns its shapes, and how far they reach above and below y = 0.

function remarkShapes({ role, kind, text, aside }) {
  const both = aside === "" ? text : `${text} ${aside}`;
  const lines = both.length > LETTERS_ON_A_LINE
    ? [...spansOf(text, "label"), ...spansOf(aside, "aside")]
    : [[...spansOf(text, "label"), ...spansOf(both.slice(text.length), "aside")]];
  const below = (lines.length - 1) * LINE_HEIGHT + 5;
  if (kind === "repeat") return { shapes: textBlock(lines, MIDDLE, "middle"), above: 16, below };

  const x = RAILS[role] + INWARD[role] * MARGIN;
  const shapes = textBlock(lines, x, ANCHORS[role]);
  if (kind !== "detail") {
    const letters = kind === "state" ? text.length : both.length;
    const width = Math.min(letters, LETTERS_ON_A_LINE) * LETTER_WIDTH + 7;
    const left = role === "initiator" ? x - 4 : x + 3 - width;
    // On the right the aside is nearest the rail, so the state's box stands back from it.
    const setBack = role === "responder" && lines.length === 1 ? both.length - letters : 0;
    shapes.unshift(
      svg("rect", { x: left - setBack * LETTER_WIDTH, y: -12, width, height: below + 11, rx: 4 }),
      svg("circle", { cx: RAILS[role], cy: -4, r: 3 }));
  }
  return { shapes, above: 13, below };
}

function arrowShapes({ role, text, aside }) {
  const from = RAILS[role];
  const to = RAILS.initiator + RAILS.responder - from;
  const back = -8 * INWARD[role];
  const labels = spansOf(text, "label");
  const asides = spansOf(aside, "aside");
  const lift = (labels.length - 1) * LINE_HEIGHT + 9;
  return {
    shapes: [
      svg("path", { d: `M${from} -4H${to + back}M${to - INWARD[role] * 2} -4l${back} -3v6z` }),
      svg("g", { transform: `translate(0 ${-lift})` }, textBlock(labels, MIDDLE, "middle")),
      svg("g", { transform: "translate(0 9)" }, textBlock(asides, MIDDLE, "middle")),
    ],
    above: lift + 10,
    below: asides.length * LINE_HEIGHT + 3,
  };
}

function railShapes(connection, role, height) {
  const end = connection.end(role);
  const x = RAILS[role] - INWARD[role] * 4;
  const name = end === null ? "(not recorded)" : end.program;
  return svg("g", { "text-anchor": ANCHORS[role] },
    svg("text", { class: "title", x, y: 11 }, `${role} ${name}`.trimEnd()),
    svg("path", { class: end === null ? "rail unrecorded" : "rail", d: `M${RAILS[role]} 18V${height}` }));
}

function sequenceDiagram(connection) {
  const time = (y, text) =>
    svg("text", { class: "time", x: RAILS.initiator - 10, y, "text-anchor": "end" }, text);
  let y = 22;
  const rungs = connection.rungs().map((rung) => {
    const { shapes, above, below } = rung.kind === "arrow" ? arrowShapes(rung) : remarkShapes(rung);
    const baseline = y + above;
    y = baseline + below;
    return svg("g", { class: `${rung.kind} ${rung.role}`, transform: `translate(0 ${baseline})` },
      time(0, (rung.elapsed / 1e3).toFixed(Math.abs(rung.elapsed) < 1e9 ? 3 : 0)), shapes);
  });
  return svg("svg", { class: "sequence", viewBox: `0 0 ${DIAGRAM_WIDTH} ${y + 4}` },
    time(11, "ms"), ROLES.map((role) => railShapes(connection, role, y + 4)), rungs);
}
