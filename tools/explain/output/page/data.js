// Reads what html.cpp wrote. Texts and steps are indexes into tables, and times are microseconds.
// What only the details show is unpacked when they are drawn.

const ROLES = ["initiator", "responder"];
const RUNG_KINDS = ["state", "detail", "trouble", "arrow", "repeat"];
// In the order of SetUp::phases.
const PHASES =
  ["Retries", "TCP handshake", "Handshake to request", "Request to answer", "Answer to ready"];

const data = JSON.parse(byId("data").textContent);
const textAt = (index) => data.texts[index];

const inChunks = (values, size) =>
  Array.from({ length: values.length / size }, (_, at) => values.slice(at * size, (at + 1) * size));

class Connection {
  #facts;
  #ends;
  #rungs;
  #words;

  constructor(group, [number, start, initiator, summary, advice, phases, setUp, facts, ...rest]) {
    Object.assign(this, { group, number, start, phases, setUp });
    this.initiator = textAt(initiator) || "unknown";
    this.responder = group.responder;
    this.summary = textAt(summary);
    this.advice = textAt(advice);
    this.#facts = facts;
    this.#ends = { initiator: rest[0], responder: rest[1] };
    this.#rungs = rest[2];
  }

  // Pairs of a label and a text.
  facts() {
    return inChunks(this.#facts.map(textAt), 2);
  }

  // Null if that end was not recorded.
  end(role) {
    if (this.#ends[role] === null) return null;
    const [program, replayed, sentTerminate, ...stays] = this.#ends[role];
    return {
      program: textAt(program),
      replayed,
      sentTerminate,
      stays: inChunks(stays, 3).map(([state, duration, visits]) =>
        ({ state: textAt(state), duration, visits })),
    };
  }

  rungs() {
    return inChunks(this.#rungs, 2).map(([elapsed, step]) => {
      const [role, kind, text, aside] = data.steps[step];
      return {
        elapsed, role: ROLES[role], kind: RUNG_KINDS[kind], text: textAt(text), aside: textAt(aside),
      };
    });
  }

  // `word` is in lower case.
  mentions(word) {
    // The facts of a connection that worked may tell of something else that failed.
    if (word === "failed") return this.group.failed;
    this.#words ??= [
      this.group.failed ? "failed" : "", this.group.label, this.group.cause,
      this.initiator, this.responder, this.summary, this.advice,
      ...ROLES.map((role) => this.end(role)?.program), ...this.facts().map(([, text]) => text),
    ].join(" ").toLowerCase();
    return this.#words.includes(word);
  }
}

const groups = data.groups.map((packed) => {
  const group = {
    failed: packed.failed,
    outcome: textAt(packed.outcome),
    label: textAt(packed.label),
    cause: textAt(packed.cause),
    responder: textAt(packed.responder) || "unknown",
  };
  group.connections = packed.connections.map((fields) => new Connection(group, fields));
  return group;
});

// Failures first.
const connections = groups.flatMap((group) => group.connections)
  .sort((one, other) => other.group.failed - one.group.failed || one.number - other.number);

function countsBy(keyOf) {
  const counts = new Map();
  for (const group of groups) {
    counts.set(keyOf(group), (counts.get(keyOf(group)) ?? 0) + group.connections.length);
  }
  return counts;
}
