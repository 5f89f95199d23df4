// Replacing the view without losing the reader's place.
import { currentState, element, fill } from "./elements.js";

export const main = document.querySelector("main");
const scrolls = new Map(); // by address
let [shownView, shownAddress] = [null, null];

/** Within one view, and on the way back, the scroll and the control in use stay as they were. */
export function showPage(root) {
  const { view } = currentState();
  const { name, type } = main.contains(document.activeElement) ? document.activeElement : {};
  scrolls.set(shownAddress, main.scrollTop);
  const scrolled = view === shownView ? main.scrollTop : (scrolls.get(location.hash) ?? 0);
  main.querySelectorAll(".js-plotly-plot").forEach((chart) => window.Plotly.purge(chart));
  fill(main, root);
  const controls = view === shownView ? [...main.querySelectorAll("select, input")] : [];
  (controls.find((at) => at.name === name && at.type === type) ?? main).focus({
    preventScroll: true,
  });
  main.scrollTop = scrolled;
  [shownView, shownAddress] = [view, location.hash];
  setTitle(root.querySelector("h1")?.textContent);
}

export const showText = (...children) => showPage(element("div", { class: "page" }, children));

export function setTitle(...parts) {
  document.title = [...parts.filter(Boolean), "conceptatlas"].join(" – ");
}

const unfolded = new Set();

/** A part that folds, and stays open when the view is drawn again. */
export function folding(title, ...children) {
  const ontoggle = ({ target }) => unfolded[target.open ? "add" : "delete"](title);
  const summary = element("summary", {}, title);
  return element("details", { open: unfolded.has(title), ontoggle }, summary, children);
}

let revealed = null;

/** Bring a part into sight when its `subject` is first opened, and not when it is only redrawn. */
export function reveal(part, subject) {
  if (part && subject !== revealed) {
    part.focus({ preventScroll: true });
    part.scrollIntoView();
  }
  revealed = subject;
}
