// Building the page, and the addresses of its views. Text enters only as text nodes, never as HTML.
"use strict";

/** `on...` attributes become listeners. Children that are null or false are left out. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  return fill(made, children);
}

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((at) => at != null && at !== false));
  return parent;
}

const note = (...children) => element("p", { class: "note" }, children);
const button = (title, onclick, more) =>
  element("button", { type: "button", onclick, ...more }, title);
const link = (state, ...children) => element("a", { href: address(state) }, children);
/** Isolated, so that right-to-left text does not reorder what stands around it. */
const isolated = (text) => element("bdi", {}, text);
const count = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(0)}%`);

function decimal(value) {
  if (value == null) return "–";
  return value && Math.abs(value) < 0.001 ? value.toExponential(0) : value.toFixed(3);
}

function swatch(colour) {
  const made = element("span", { class: "swatch" });
  made.style.background = colour;
  return made;
}

/** `choices` holds pairs of a value and its title. */
function choice(title, choices, chosen, onchoose) {
  const options = choices.map(([value, text]) =>
    element("option", { value, selected: String(value) === String(chosen) }, text),
  );
  const onchange = (event) => onchoose(event.target.value);
  return element("label", {}, title, " ", element("select", { name: title, onchange }, options));
}

function studyChoice(index, view, chosen, kind = view) {
  const studies = index[kind].map(({ name }) => [name, name]);
  return studies.length > 1 && choice("Study", studies, chosen, (study) => go({ view, study }));
}

function copyable(text, tag = "pre") {
  const shown = element(tag, { class: "copyable" }, text);
  async function copy(event) {
    getSelection().selectAllChildren(shown);
    try {
      await navigator.clipboard.writeText(text);
      event.target.textContent = "Copied";
    } catch {
      event.target.textContent = "Selected: press Ctrl+C";
    }
  }
  return element("div", {}, shown, button("Copy", copy));
}

function address(state) {
  const given = Object.entries(state).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(given)}`;
}

const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const go = (state) => (location.hash = address(state));
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** Return the entry that an address names, or the first if it names none. */
function named(entries, name, kind) {
  const found = name == null ? entries[0] : entries.find((entry) => entry.name === name);
  if (!found) throw new Error(`This report has no ${kind}${name == null ? "" : ` “${name}”`}.`);
  return found;
}
