// A concept's labels, and a field that completes them from those already in use.
"use strict";

const MOST_SUGGESTIONS = 8;
const MOST_LABELS = 50;

const tidy = (text) =>
  text
    .normalize("NFC")
    .replace(/[^\P{C}\u200c]|\s/gu, " ")
    .replace(/ +/g, " ")
    .trim();
const tidyLabel = (text) => text.toLowerCase().split(":").map(tidy).filter(Boolean).join(":");

function labelField(initial, known, onchange) {
  let [labels, offered, active] = [[...initial], [], -1];
  const chips = element("span", { class: "tools" });
  const list = element("ul", { id: "suggestions", role: "listbox", hidden: true });
  const field = element("input", {
    id: "label",
    role: "combobox",
    maxlength: 190,
    autocomplete: "off",
    placeholder: "such as sem:entity:person, then Enter",
    "aria-label": "Add a label",
    "aria-controls": "suggestions",
    oninput: () => offer(),
    onkeydown,
    onblur: () => add(field.value),
  });

  function show() {
    const remove = (label) => () => change(labels.filter((at) => at !== label));
    const chip = (label) =>
      button([isolated(label), " ×"], remove(label), { "aria-label": `Remove ${label}` });
    fill(chips, labels.map(chip));
  }

  function change(changed) {
    labels = changed;
    show();
    onchange(labels);
  }

  function add(text) {
    const label = tidyLabel(text);
    field.value = "";
    offer();
    if (!label || labels.includes(label) || labels.length >= MOST_LABELS) return;
    if (!known.includes(label)) known.push(label);
    change([...labels, label]);
  }

  function offer(chosen = -1) {
    const typed = field.value.trim().toLowerCase();
    const fitting = typed ? known.filter((at) => at.includes(typed) && !labels.includes(at)) : [];
    offered = fitting.slice(0, MOST_SUGGESTIONS);
    active = Math.min(chosen, offered.length - 1);
    const option = (label, at) => {
      const onmousedown = (event) => (event.preventDefault(), add(label));
      const state = { role: "option", "aria-selected": String(at === active), onmousedown };
      return element("li", state, isolated(label));
    };
    fill(list, offered.map(option));
    list.hidden = !offered.length;
    field.setAttribute("aria-expanded", offered.length > 0);
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    const completion = offered[Math.max(active, 0)];
    if (event.key === "Enter" && field.value.trim()) add(offered[active] ?? field.value);
    else if (event.key === "Enter" || event.key === "Escape") {
      field.value = "";
      field.blur();
    } else if (event.key === "ArrowDown") offer(active + 1);
    else if (event.key === "ArrowUp") offer(Math.max(active - 1, -1));
    else if (event.key === "Tab" && completion && completion !== field.value) {
      field.value = completion;
      offer();
    } else return;
    event.preventDefault();
  }

  show();
  return element(
    "div",
    { class: "tools" },
    chips,
    element("div", { class: "search" }, field, list),
  );
}
