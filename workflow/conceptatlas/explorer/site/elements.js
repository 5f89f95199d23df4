// Building the page, and the addresses of its views. Text enters only as text nodes, never as HTML.

/** `on...` attributes become listeners. Children that are null or false are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  return fill(made, children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((at) => at != null && at !== false));
  return parent;
}

export const note = (...children) => element("p", { class: "note" }, children);
export const button = (title, onclick, more) =>
  element("button", { type: "button", onclick, ...more }, title);
export const link = (state, ...children) => element("a", { href: address(state) }, children);
/** Isolated, so that right-to-left text does not reorder what stands around it. */
export const isolated = (text) => element("bdi", {}, text);
export const count = (value) => value.toLocaleString("en-US");
export const counted = (value, noun) =>
  `${count(value)} ${value === 1 ? noun : noun.replace(/y$/, "ie") + "s"}`;
export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(0)}%`);

export function decimal(value) {
  if (value == null) return "–";
  return value && Math.abs(value) < 0.001 ? value.toExponential(0) : value.toFixed(3);
}

export function swatch(colour) {
  const made = element("span", { class: "swatch" });
  made.style.background = colour;
  return made;
}

/** `choices` holds pairs of a value and its title. */
export function choice(title, choices, chosen, onchoose) {
  const options = choices.map(([value, text]) =>
    element("option", { value, selected: String(value) === String(chosen) }, text),
  );
  const onchange = (event) => onchoose(event.target.value);
  return element("label", {}, title, " ", element("select", { name: title, onchange }, options));
}

export function studyChoice(index, view, chosen, kind = view) {
  const studies = index[kind].map(({ name }) => [name, name]);
  return studies.length > 1 && choice("Study", studies, chosen, (study) => go({ view, study }));
}

export function copyable(text, tag = "pre") {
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

export function address(state) {
  const given = Object.entries(state).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(given)}`;
}

export const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
export const go = (state) => (location.hash = address(state));
export const themeColour = (name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** Return the entry that an address names, or the first if it names none. */
export function named(entries, name, kind) {
  const found = name == null ? entries[0] : entries.find((entry) => entry.name === name);
  if (!found) throw new Error(`This report has no ${kind}${name == null ? "" : ` “${name}”`}.`);
  return found;
}

/** Read or set what the browser remembers. One that blocks its storage remembers nothing. */
export function preference(name, value) {
  try {
    if (value != null) localStorage.setItem(`conceptatlas ${name}`, value);
    return localStorage.getItem(`conceptatlas ${name}`);
  } catch {
    return null;
  }
}

export const warning = (text) => element("p", { class: "warning" }, text);
export const spaced = (name) => name.replaceAll("_", " ");
