// Moving between the overview and the details. The URL's fragment, such as #12, names the open
// connection. A wide window shows both, and the first connection if there is no fragment; a narrow
// one shows the details in place of the overview.

const main = document.querySelector("main");
const detail = byId("detail");
const sideBySide = matchMedia("(min-width: 1200px)"); // as in page.css

let shown; // the connection in the details, if any
let opener = null; // the link that was last followed
let overviewScroll = 0;

const table = new ConnectionTable({
  onListed: drawLatency,
  onStepped(connection) {
    if (sideBySide.matches) history.replaceState(null, "", `#${connection.number}`);
    show(connection);
  },
});

const numberInFragment = () => /^#(\d+)$/.exec(location.hash)?.[1];

function show(connection, otherwise = "") {
  shown = connection;
  table.choose(connection);
  byId("connection").replaceChildren(connection ? detailsOf(connection) : otherwise);
  detail.hidden = !connection && otherwise === "";
  detail.scrollTop = 0;
}

// The details take the focus, so that the keyboard scrolls them.
function openDetails(number) {
  show(connections.find((connection) => connection.number === Number(number)),
    `This report has no connection #${number}.`);
  main.classList.add("open");
  if (!sideBySide.matches) scrollTo(0, 0);
  detail.focus({ preventScroll: true });
}

// To where the user left the overview for this connection.
function returnToOverview(connection) {
  main.classList.remove("open");
  if (!sideBySide.matches) scrollTo(0, overviewScroll);
  const cameByOpener = opener?.isConnected && opener.hash === `#${connection?.number}`;
  (cameByOpener ? opener : table.linkTo(connection))?.focus();
}

function closeDetails() {
  if (!sideBySide.matches) history.pushState(null, "", location.href.split("#")[0]);
  returnToOverview(shown);
}

function followFragment() {
  const number = numberInFragment();
  if (number !== undefined) return openDetails(number);
  const last = shown;
  show(connections[0]);
  returnToOverview(last);
}

// The browser would not tell of a link to the fragment that is already there.
byId("overview").addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const row = getSelection().isCollapsed ? event.target.closest("#connections tbody tr") : null;
  const link = event.target.closest("a") ?? row?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  opener = link;
  overviewScroll = scrollY;
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  openDetails(numberInFragment());
});

byId("back").addEventListener("click", closeDetails);
addEventListener("popstate", followFragment);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && detail.contains(event.target)) closeDetails();
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  if (byId("search").offsetParent === null) closeDetails();
  byId("search").focus();
});

drawHeader();
drawFindings((group) => table.listOnly(group));
drawRds();
followFragment();
