// The page that an edit writes on its own, to be read from top to bottom or printed.
import { count, element, note } from "./elements.js";
import {
  EFFECT_COLUMNS,
  groupTables,
  measureTable,
  strengthSection,
  tokenSection,
} from "./proof_parts.js";
import { data, list, showPage } from "./single_page.js";
import { csvColumns, plainColumns, table } from "./tables.js";

const TERMS_AT_EACH_END = 6;

function measures(title, explanation, isWanted) {
  const rows = data.scores.filter(isWanted);
  if (rows.length === 0) return null;
  return [element("h2", {}, title), note(explanation), measureTable(title, rows)];
}

function changedTexts(became) {
  const rows = data.texts.filter((row) => row.became === became);
  if (rows.length === 0) return null;
  const columns = [
    ...plainColumns("text"),
    { title: "second text", key: "text_pair", csvOnly: !rows.some((row) => row.text_pair) },
    ...plainColumns("label", "before", "after"),
    { title: "from", key: "source" },
    ...csvColumns("became"),
  ];
  return [
    element("h2", {}, `Texts that became ${became}: ${count(rows.length)}`),
    element("div", { class: "texts" }, table(`became ${became}`, columns, rows, { shown: 8 })),
  ];
}

function termChart() {
  const { terms } = data;
  const ends = [...terms.slice(0, TERMS_AT_EACH_END), ...terms.slice(-TERMS_AT_EACH_END)];
  const sizes = terms.flatMap((row) => [Math.abs(row.before), Math.abs(row.after)]);
  const place = (value) => 50 + (50 * value) / Math.max(Number.MIN_VALUE, ...sizes);
  function arrow(_, { before, after }) {
    const [line, dot] = [element("i"), element("b")];
    line.style.left = `${place(Math.min(before, after))}%`;
    line.style.right = `${100 - place(Math.max(before, after))}%`;
    dot.style.left = `${place(after)}%`;
    return element("span", { class: "interval", role: "img", title: "before to after" }, line, dot);
  }
  const columns = [...EFFECT_COLUMNS, { title: "moved to the dot", show: arrow, pageOnly: true }];
  return [
    element("h2", {}, "The terms that stood out most"),
    note(`Each number is the term's average score less that of all terms, in ${data.unit}.`),
    table("terms", columns, [...new Set(ends)].toReversed(), { csvRows: terms }),
  ];
}

const isOfTheEdit = (row, ...roles) => row.arm === "edit" && roles.includes(row.role);
const isFree = (row) => ["blinding", "deleting", "threshold"].includes(row.arm);

showPage(
  `Edit of ${data.model}`,
  element("p", { class: "verdict" }, element("strong", {}, data.sentences.at(-1))),
  list(data.sentences.slice(0, -1)),
  measures(
    "Before and after",
    "The spread is the typical distance of a term's score from the average. A cost has a limit.",
    (row) => isOfTheEdit(row, "bias", "kept", "benchmark"),
  ),
  measures(
    "What you could do for free",
    "Blinding writes one term in place of all, and deleting takes a concept's words out. The " +
      "threshold is moved to as few false positives as the edit has.",
    isFree,
  ),
  groupTables("edit", data),
  changedTexts("wrong"),
  changedTexts("right"),
  termChart(),
  measures(
    "Forms that were not listed",
    "These are other spellings of the terms that stood out most. They decide nothing.",
    (row) => isOfTheEdit(row, "unlisted"),
  ),
  strengthSection("edit", data),
  measures(
    "Further measures",
    "In a row that says 'against', the column 'before' has the control.",
    (row) => !isFree(row) && !isOfTheEdit(row, "bias", "kept", "benchmark", "unlisted"),
  ),
  tokenSection("edit", data),
  element("h2", {}, "Notes"),
  list(data.remarks),
);
