// Making elements and words. Strings become text nodes, so the input can never become markup.

const byId = (id) => document.getElementById(id);

// An attribute whose value is a function is an event listener.
function html(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

// Lets a name or an address wrap after its underscores and before its colons.
const wrappable = (text) =>
  text.split(/(?<=_)|(?=:)/).flatMap((part, at) => (at === 0 ? [part] : [html("wbr", {}), part]));

const numberText = (number) => number.toLocaleString("en-US");

const counted = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;

// To three digits, as on the terminal.
function durationText(microseconds) {
  if (microseconds === null) return "";
  if (Math.abs(microseconds) < 1e3) return `${microseconds} \u00b5s`;
  if (Math.abs(microseconds) < 999.5e3) return `${(microseconds / 1e3).toPrecision(3)} ms`;
  const seconds = microseconds / 1e6;
  return `${Math.abs(seconds) < 100 ? seconds.toPrecision(3) : seconds.toFixed(0)} s`;
}

// Such as "2025-01-31 12:00:00.000".
const timeText = (microseconds) =>
  new Date(microseconds / 1e3).toISOString().replace("T", " ").slice(0, -1);

function toneOf({ failed, outcome }) {
  if (failed) return "failed";
  return outcome === "unknown" ? "unknown" : "fine";
}

const badge = (group) => html("span", { class: `badge ${toneOf(group)}` }, group.label);

// Advice has its commands in backquotes.
function adviceBox(advice) {
  if (advice === "") return null;
  const parts = advice.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html("code", {}, part) : part));
  return html("p", { class: "advice" }, html("b", {}, "Try: "), parts);
}
