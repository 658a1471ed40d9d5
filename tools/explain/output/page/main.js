// The URL's fragment, such as #12, names the chosen connection. Without one it is the first.

const table = new ConnectionTable(drawLatency);

function showChosenConnection() {
  const number = /^#(\d+)$/.exec(location.hash)?.[1];
  const connection = number === undefined
    ? connections[0] : connections.find((candidate) => candidate.number === Number(number));
  const detail = byId("detail");
  table.choose(connection);
  if (connection !== undefined) detail.replaceChildren(detailsOf(connection));
  else if (number !== undefined) detail.textContent = `This report has no connection #${number}.`;
  detail.scrollTop = 0;

  // In a narrow window the details are below the rest.
  if (number !== undefined && getComputedStyle(detail).position !== "sticky") detail.scrollIntoView();
}

addEventListener("hashchange", showChosenConnection);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});

drawVerdict();
drawFindings((group) => table.listOnly(group));
showChosenConnection();
