// The URL's fragment, such as #12, names the chosen connection. Without one it is the first.

const detail = byId("detail");
const table = new ConnectionTable({
  onListed: drawLatency,
  onStepped(connection) {
    history.replaceState(null, "", `#${connection.number}`);
    show(connection);
  },
});

function show(connection) {
  table.choose(connection);
  detail.replaceChildren(detailsOf(connection));
  detail.scrollTop = 0;
}

function followFragment() {
  const number = /^#(\d+)$/.exec(location.hash)?.[1];
  if (number === undefined) {
    if (connections.length > 0) show(connections[0]);
    return;
  }
  const connection = connections.find((candidate) => candidate.number === Number(number));
  if (connection !== undefined) show(connection);
  else detail.textContent = `This report has no connection #${number}.`;

  // In a narrow window the details are below the rest.
  if (getComputedStyle(detail).position !== "sticky") {
    detail.focus({ preventScroll: true });
    detail.scrollIntoView();
  }
}

addEventListener("hashchange", followFragment);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});

drawVerdict();
drawFindings((group) => table.listOnly(group));
drawRds();
followFragment();
