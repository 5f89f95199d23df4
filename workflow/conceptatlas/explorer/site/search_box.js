// A search field with a list of matches, for the arrow keys and Enter.
"use strict";

/** `find` takes the query, and returns matches with a `text`, a `detail` and the `state` to go to. */
function searchBox(title, find) {
  let matches = [];
  let active = 0;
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
    matches = query ? find(query) : [];
    active = 0;
    show();
    open(Boolean(query));
  }

  function show() {
    const options = matches.map(({ text, detail }, at) => {
      // On mousedown, since the field's blur closes the list before a click ends.
      const onmousedown = () => choose(at);
      const about = { id: `match-${at}`, role: "option", "aria-selected": `${at === active}` };
      return element("li", { ...about, onmousedown }, isolated(text), element("small", {}, detail));
    });
    const nothing = "No token has this text. Rare words are split into pieces: try a part of it.";
    fill(list, matches.length ? options : element("li", { class: "note" }, nothing));
    field.setAttribute("aria-activedescendant", matches.length ? `match-${active}` : "");
  }

  function choose(at) {
    open(false);
    go(matches[at].state);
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
      list.children[active].scrollIntoView({ block: "nearest" });
    }
  }

  open(false);
  return element("div", { class: "search" }, field, list);
}
