// The table of connections. Only one page of it is ever in the document.

const ROWS_ON_A_PAGE = 25;

const compareNumbers = (one, other) => one - other;
// So that 192.0.2.9 comes before 192.0.2.10.
const compareWords = new Intl.Collator("en", { numeric: true }).compare;

const COLUMNS = [
  {
    title: "#", numeric: true,
    key: (connection) => connection.number,
    cell: ({ number }) => html("a", { href: `#${number}` }, `${number}`),
  },
  {
    title: "Outcome",
    key: ({ group }) => `${group.failed ? 0 : 1} ${group.outcome}`,
    cell: ({ group }) => badge(group),
  },
  { title: "Cause", key: ({ group }) => group.cause, cell: ({ group }) => wrappable(group.cause) },
  {
    title: "Initiator",
    key: ({ initiator }) => initiator,
    cell: ({ initiator }) => wrappable(initiator),
  },
  {
    title: "Responder",
    key: ({ responder }) => responder,
    cell: ({ responder }) => wrappable(responder),
  },
  {
    title: "Began (UTC)", numeric: true,
    key: ({ start }) => start,
    cell: ({ start }) => (start === null ? "" : timeText(start).split(" ")[1]),
  },
  {
    title: "Set-up", numeric: true,
    key: ({ setUp }) => setUp,
    cell: ({ setUp }) => durationText(setUp),
  },
];

// Words such as "#22" name connections, of which any will do. Each other word must occur.
function searchFor(text) {
  const words = text.toLowerCase().split(/\s+/).filter((word) => word !== "" && word !== "#");
  const isNumber = (word) => /^#\d+$/.test(word);
  const numbers = words.filter(isNumber).map((word) => Number(word.slice(1)));
  const others = words.filter((word) => !isNumber(word));
  return (connection) => (numbers.length === 0 || numbers.includes(connection.number)) &&
    others.every((word) => connection.mentions(word));
}

class ConnectionTable {
  #table = byId("connections");
  #sorted = connections;
  #listed = [];
  #page = 0;
  #group = null;
  #chosen;
  #onListed;
  #onStepped;

  // `onListed` is given the connections that pass the filters, whenever those change, and
  // `onStepped` the one that an arrow key has reached.
  constructor({ onListed, onStepped }) {
    this.#onListed = onListed;
    this.#onStepped = onStepped;
    this.#table.tHead.rows[0].append(...COLUMNS.map((column) => this.#heading(column)));
    this.#table.tBodies[0].addEventListener("keydown", (event) => this.#moveByArrow(event));

    const failures = countsBy(toneOf).get("failed") ?? 0;
    byId("outcome").append(
      new Option("Any outcome", ""),
      new Option(`failed (${numberText(failures)})`, "failed"),
      ...[...countsBy((group) => group.outcome)].map(([outcome, count]) =>
        new Option(`${outcome} (${numberText(count)})`, outcome)));

    byId("search").addEventListener("input", () => this.#filter());
    byId("outcome").addEventListener("change", () => this.#filter());
    byId("group").addEventListener("click", () => this.listOnly(null));
    byId("previous").addEventListener("click", () => this.#turnBy(-1));
    byId("next").addEventListener("click", () => this.#turnBy(1));
    this.#table.closest("section").hidden = connections.length === 0;
    this.#filter();
  }

  // Drops the other filters. With null, lists everything.
  listOnly(group) {
    this.#group = group;
    byId("search").value = byId("outcome").value = "";
    this.#filter();
    byId("search").focus();
  }

  choose(connection) {
    this.#chosen = connection;
    this.#turnToward(connection);
  }

  // Turns to its page. Null if the filters hide it.
  linkTo(connection) {
    this.#turnToward(connection);
    return this.#table.querySelector(`a[href="#${connection?.number}"]`);
  }

  #turnToward(connection) {
    const place = this.#listed.indexOf(connection);
    this.#turnTo(place < 0 ? this.#page : Math.floor(place / ROWS_ON_A_PAGE));
  }

  #heading(column) {
    const heading = html("th", { scope: "col", class: column.numeric ? "number" : "" },
      html("button", { type: "button", click: () => this.#sortBy(column, heading) }, column.title));
    return heading;
  }

  // What has no value comes last, in either direction.
  #sortBy({ key, numeric }, heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";

    const compare = numeric ? compareNumbers : compareWords;
    this.#sorted = connections
      .map((connection) => ({ connection, value: key(connection) }))
      .sort((one, other) => (one.value === null) - (other.value === null) ||
        sign * compare(one.value, other.value) || one.connection.number - other.connection.number)
      .map(({ connection }) => connection);
    this.#filter();
  }

  #filter() {
    const matches = searchFor(byId("search").value);
    const outcome = byId("outcome").value;
    const admits = (group) => (this.#group === null || group === this.#group) &&
      (outcome === "" || (outcome === "failed" ? group.failed : group.outcome === outcome));
    this.#listed = this.#sorted.filter((one) => admits(one.group) && matches(one));

    byId("group").hidden = this.#group === null;
    byId("group").textContent = `Only those like #${this.#group?.connections[0].number} \u00d7`;
    this.#turnTo(0);
    this.#onListed(this.#listed);
  }

  // A button that is disabled loses the focus.
  #turnBy(step) {
    this.#turnTo(this.#page + step);
    const [pressed, other] = step > 0 ? ["next", "previous"] : ["previous", "next"];
    if (byId(pressed).disabled) byId(other).focus();
  }

  #turnTo(page) {
    const first = page * ROWS_ON_A_PAGE;
    const shown = this.#listed.slice(first, first + ROWS_ON_A_PAGE);
    const last = first + shown.length;
    this.#page = page;
    this.#table.tBodies[0].replaceChildren(...shown.map((connection) => this.#row(connection)));
    byId("range").textContent = shown.length === 0 ? "No connection matches" :
      `${numberText(first + 1)} to ${numberText(last)} of ${numberText(this.#listed.length)}`;
    byId("previous").disabled = page === 0;
    byId("next").disabled = last === this.#listed.length;
    byId("previous").hidden = byId("next").hidden = this.#listed.length <= ROWS_ON_A_PAGE;
  }

  #row(connection) {
    return html("tr", { "aria-current": connection === this.#chosen },
      COLUMNS.map(({ numeric, cell }) =>
        html("td", { class: numeric ? "number" : "" }, cell(connection))));
  }

  #moveByArrow(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const place = this.#page * ROWS_ON_A_PAGE + event.target.closest("tr").sectionRowIndex + step;
    if (!(place in this.#listed)) return;
    this.#onStepped(this.#listed[place]);
    this.linkTo(this.#listed[place]).focus();
  }
}
