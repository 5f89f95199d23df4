// A search field with a list of matches, for the arrow keys and Enter.
import { count, element, fill, go, isolated } from "./elements.js";

const [MATCHES_AT_FIRST, MORE_MATCHES] = [8, 50];

/**
 * `find` takes the query, and returns groups with a `title`, `entries` and maybe a `remark`. A group's
 * `describe` gives an entry its `text`, its `detail` and the `state` to go to.
 */
export function searchBox(title, find, onchoose = () => {}) {
  let [groups, matches, active] = [[], [], 0];
  const list = element("ul", { id: "matches", role: "listbox", "aria-label": "Matches" });
  const field = element("input", {
    type: "search",
    role: "combobox",
    placeholder: `${title}  ( / )`,
    "aria-label": title,
    "aria-controls": "matches",
    autocomplete: "off",
    spellcheck: "false",
    oninput: search,
    onblur: () => open(false),
    onkeydown,
  });

  function open(isOpen) {
    list.hidden = !isOpen;
    field.setAttribute("aria-expanded", isOpen);
  }

  function search() {
    const query = field.value.trim();
    groups = (query ? find(query) : []).map((group) => ({ ...group, shown: MATCHES_AT_FIRST }));
    active = 0;
    show();
    open(Boolean(query));
  }

  function option(match) {
    const at = matches.push(match) - 1;
    // On mousedown, since the field's blur closes the list before a click ends.
    const onmousedown = (event) => (event.preventDefault(), choose(at));
    const about = { id: `match-${at}`, role: "option", "aria-selected": `${at === active}` };
    const detail = element("small", {}, match.detail);
    return element("li", { ...about, onmousedown }, isolated(match.text), detail);
  }

  function show() {
    matches = [];
    const line = (text) => element("li", { class: "note", role: "none" }, isolated(text));
    const lines = groups.map((group) => {
      const { title, entries, describe, remark, shown } = group;
      return [
        remark && line(remark),
        entries.length > 0 && line(`${title} (${count(entries.length)})`),
        entries.slice(0, shown).map((entry) => option(describe(entry))),
        entries.length > shown && option({ text: `${count(entries.length - shown)} more…`, group }),
      ];
    });
    fill(list, lines);
    field.setAttribute("aria-activedescendant", matches.length ? `match-${active}` : "");
  }

  function choose(at) {
    const { group, state } = matches[at];
    if (group) {
      group.shown += MORE_MATCHES;
      return show();
    }
    open(false);
    onchoose();
    go(state);
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") open(false);
    else if (event.key === "Enter" && matches.length) choose(active);
    else if (step && matches.length) {
      event.preventDefault();
      active = list.hidden ? active : (active + step + matches.length) % matches.length;
      show();
      open(true);
      list.querySelector(`#match-${active}`).scrollIntoView({ block: "nearest" });
    }
  }

  open(false);
  return element("div", { class: "search" }, field, list);
}
