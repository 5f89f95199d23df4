// Tokens that were pasted as words or caught with the lasso, and where they fall.
import { withColouring } from "./colouring.js";
import { configLines } from "./config_lines.js";
import { tokenColumns, tokenLink, tokenList, tokenRecord } from "./details.js";
import { button, count, counted, element, isolated, link, note, warning } from "./elements.js";
import { folding } from "./page.js";
import { csvButton, csvColumns, plainColumns, table } from "./tables.js";

export const MOST_WORDS = 5000;

/** Lines, tabs, commas and semicolons part the terms. With none of those, spaces do. */
function pastedTerms(text) {
  const parts = text.trim().split(/[\n\t;]|(?<!\d),|,(?!\d{3}(?!\d))/);
  const terms = (parts.length > 1 ? parts : parts[0].split(" ")).map((term) =>
    term.trim().replace(/^["'[]+(.+?)["'\]]+$/, "$1"),
  );
  return [...new Set(terms.filter(Boolean))];
}

export function wordsForm(onsubmit) {
  const field = element("textarea", {
    rows: 4,
    "aria-label": "Words, one on each line",
    spellcheck: "false",
  });
  function submit() {
    const terms = pastedTerms(field.value);
    field.setCustomValidity(
      terms.length > MOST_WORDS ? `Give at most ${count(MOST_WORDS)} words.` : "",
    );
    if (field.reportValidity()) onsubmit(terms.join("\n"));
  }
  return { field, root: folding("Paste a list of words", field, button("Show them", submit)) };
}

function isInside(corners, x, y) {
  let inside = false;
  for (let at = 0, before = corners.length - 1; at < corners.length; before = at++) {
    const [a, b] = [corners[at], corners[before]];
    if (a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1]))
      inside = !inside;
  }
  return inside;
}

/** Return the `rows` that an address selects and its `split` terms, or null if it selects none. */
export function selectionOf(model, { words, lasso }) {
  if (lasso) {
    const corners = lasso.split("_").map((corner) => corner.split("*").map(Number));
    const { points } = model;
    const rows = [...model.ids.keys()].filter((row) =>
      isInside(corners, points[2 * row], points[2 * row + 1]),
    );
    return { rows, split: [], respelt: [] };
  }
  if (!words) return null;
  const found = words.split("\n").map((term) => ({ term, row: model.lookup.token(term) }));
  const rows = [...new Set(found.map(({ row }) => row).filter((row) => row >= 0))];
  const split = found.filter(({ row }) => row < 0).map(({ term }) => term);
  const isRespelt = ({ term, row }) => row >= 0 && model.texts[row] !== term.replace(/^##/, "");
  return { rows, split, respelt: found.filter(isRespelt) };
}

/** `colouring` is what the map is coloured by, if not by community. */
export function selectionDetails(model, { rows, split, respelt }, depth, study, colouring) {
  const homeOf = (row) => (depth < 0 ? model.home(row) : model.levels[depth][row]);
  const places = [...Map.groupBy(rows, homeOf)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([community, members]) => ({
      community,
      path: model.path(community),
      name: model.names[community],
      selected: members.length,
      size: model.sizes[community],
      examples:
        members
          .slice(0, 6)
          .map((row) => model.shown(row))
          .join(", ") + (members.length > 6 ? ", …" : ""),
    }));
  const toPlace = (name, row) => [
    link(model.communityState(row.community), name),
    element("small", {}, isolated(row.examples)),
  ];
  const placeColumns = [
    { title: "community", key: "name", show: toPlace },
    ...plainColumns("selected"),
    { title: "of", key: "size" },
    ...csvColumns("path"),
  ];
  const missing = split.map((term) => {
    const alikeRows = model.lookup.alike(term);
    return { term, alikeRows, alike: alikeRows.map((row) => model.shown(row)).join(" ") };
  });
  const changes = respelt.slice(0, 8).map(({ term, row }) => `${term} as ${model.shown(row)}`);
  const toTokens = (_, { alikeRows }) =>
    element(
      "span",
      { class: "tokens" },
      alikeRows.map((row) => tokenLink(model, row)),
    );
  const described = (row) => ({
    ...tokenRecord(model, row),
    community: model.path(homeOf(row)),
    name: model.names[homeOf(row)],
  });
  return element(
    "section",
    { id: "selection" },
    element("h2", {}, `${counted(rows.length, "token")} selected`),
    split.length > 0 &&
      warning(`No single token: ${count(split.length)} more of your words, listed below.`),
    respelt.length > 0 &&
      note(
        `This vocabulary has no capitals or no accents, so it reads ${counted(respelt.length, "word")} `,
        "otherwise: ",
        isolated(changes.join(", ")),
        respelt.length > changes.length ? " and more." : ".",
      ),
    link(model.communityState(-1), "Clear the selection"),
    rows.length > 0 && [
      element("h3", {}, "Where they fall"),
      table(`${model.name} selection by community`, placeColumns, places, { shown: 8 }),
      element("h3", {}, "Tokens"),
      tokenList(model, "selection", rows, (row) => model.tokenState(row)),
      csvButton(`${model.name} selection`, tokenColumns(described(rows[0]), colouring), () =>
        withColouring(colouring, rows, (row) => model.depths[homeOf(row)], described),
      ),
      element("h3", {}, "Take it further"),
      configLines(model, rows, study),
    ],
    split.length > 0 && [
      element("h3", {}, "Words that are no single token"),
      table(
        `${model.name} words that are no single token`,
        [
          ...plainColumns("term"),
          { title: "in another case or accent", key: "alike", show: toTokens },
        ],
        missing,
        { shown: 12 },
      ),
    ],
  );
}
