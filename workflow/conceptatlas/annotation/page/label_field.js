// A concept's labels, and a field that completes them from those in use. Only Enter adds one.
import { button, element, fill, isolated } from "../../explorer/site/elements.js";

const [MOST_SUGGESTIONS, LONGEST_LABEL] = [8, 200];

export const tidy = (text) =>
  text
    .normalize("NFC")
    .replace(/[^\P{C}\u200c]|\s/gu, " ")
    .replace(/ +/g, " ")
    .trim();
const tidyLabel = (text) => text.toLowerCase().split(":").map(tidy).filter(Boolean).join(":");

/** `onrefresh` is called whenever the labels are shown anew. */
export function labelField(sheet, at, onrefresh) {
  let [offered, active] = [[], -1];
  const labels = () => sheet.answer(at, "labels") ?? [];
  const chips = element("span", { class: "tools chips" });
  const list = element("ul", { id: "suggestions", role: "listbox", hidden: true });
  const field = element("input", {
    id: "label",
    role: "combobox",
    autocomplete: "off",
    placeholder: "such as sem:entity:person, then Enter",
    "aria-label": "Add a label",
    "aria-controls": "suggestions",
    value: sheet.drafts.get(sheet.concepts[at].key),
    oninput: () => offer(),
    onblur: () => (list.hidden = true),
    onkeydown,
  });

  function refresh() {
    // The second click of a double click would land on the next label.
    const remove = (label) => (event) => {
      if (event.detail > 1) return;
      sheet.give(at, "labels", [label], "remove");
      refresh();
    };
    const chip = (label) =>
      button([isolated(label), " ×"], remove(label), { "aria-label": `Remove ${label}` });
    fill(chips, labels().map(chip));
    onrefresh();
  }

  function add(text) {
    const label = tidyLabel(text);
    if ([...label].length > LONGEST_LABEL) {
      field.setCustomValidity(`A label has at most ${LONGEST_LABEL} characters in lower case.`);
      return field.reportValidity();
    }
    write("");
    if (!label || labels().includes(label)) return;
    if (!sheet.labels.includes(label)) sheet.labels.push(label);
    sheet.give(at, "labels", [label], "add");
    refresh();
  }

  function write(text) {
    field.value = text;
    offer();
  }

  function offer(chosen = -1) {
    const typed = field.value.trim().toLowerCase();
    sheet.drafts.set(sheet.concepts[at].key, field.value, sheet.title);
    field.setCustomValidity("");
    const fits = (label) => typed && label.includes(typed) && !labels().includes(label);
    offered = sheet.labels.filter(fits).slice(0, MOST_SUGGESTIONS);
    active = Math.min(chosen, offered.length - 1);
    const option = (label, place) => {
      const onmousedown = (event) => (event.preventDefault(), add(label));
      const state = { role: "option", "aria-selected": String(place === active), onmousedown };
      return element("li", state, isolated(label));
    };
    fill(list, offered.map(option));
    list.hidden = !offered.length;
    field.setAttribute("aria-expanded", offered.length > 0);
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    const hasText = Boolean(field.value.trim());
    if (event.key === "Enter" && hasText) add(offered[active] ?? field.value);
    else if (event.key === "Enter" || event.key === "Escape") {
      write("");
      field.blur();
    } else if (event.key === "ArrowDown") offer(active + 1);
    else if (event.key === "ArrowUp") offer(Math.max(active - 1, -1));
    // With nothing to complete, Tab stays too: outside, the label's next letters would be answers.
    else if (event.key === "Tab" && hasText) write(offered[Math.max(active, 0)] ?? field.value);
    else return;
    event.preventDefault();
  }

  refresh();
  const search = element("div", { class: "search" }, field, list);
  return { root: element("div", { class: "tools" }, chips, search), field, refresh };
}
