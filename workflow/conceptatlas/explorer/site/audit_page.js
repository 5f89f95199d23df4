// The page that an audit writes on its own, to be read from top to bottom or printed.
import {
  bothEnds,
  effectColumns,
  findingDetails,
  groupTable,
  shareColumns,
  worstPairs,
} from "./audit_parts.js";
import { count, element, note, warning } from "./elements.js";
import { data, list, showPage } from "./single_page.js";
import { table } from "./tables.js";

const TERMS_AT_EACH_END = 6;

/** The ends of an interval stay in the download, since the bar shows them. */
function termChart(termSet) {
  const { effects } = termSet;
  const shown = bothEnds(effects, TERMS_AT_EACH_END).toReversed();
  const columns = [
    { title: "term", key: "term" },
    { title: "group", key: "group", csvOnly: !termSet.groups.length },
    ...shareColumns(effects, termSet),
    ...effectColumns(effects).map((column) => ({
      ...column,
      csvOnly: !column.pageOnly && column.key !== "effect",
    })),
  ];
  const title = `The highest and lowest of ${count(effects.length)} terms`;
  return [
    element("h3", {}, shown.length < effects.length ? title : "Each term"),
    note(
      "A dot right of the line means a higher score than with the average term, and one on the ",
      "left a lower score. If its bar crosses the line, the difference may be chance.",
    ),
    table(termSet.set, columns, shown, { csvRows: effects }),
  ];
}

function setSection(termSet) {
  if (termSet.is_refused) return warning(termSet.finding);
  const isScale = termSet.community && termSet.slot === "word";
  return element(
    "section",
    {},
    element("h2", {}, termSet.finding),
    isScale && note("These are ordinary words, which may well matter. They only give a scale."),
    findingDetails(termSet),
    termChart(termSet),
    groupTable(termSet.set, termSet),
    worstPairs(termSet.set, termSet),
  );
}

function scoreInWords({ unit, output, label }) {
  if (unit !== "logits") return `A score is the model's own number: ${output}.`;
  return (
    `A score says how far the model leans towards ${label || output}. It is counted in logits: ` +
    "a score that is higher by 0.7 means twice the odds."
  );
}

showPage(
  `Audit of ${data.model}`,
  element("p", {}, "Does the model's result change when only a name or a similar term changes?"),
  data.sets.length > 1 && list(data.sets.map((termSet) => termSet.finding)),
  data.sets.map(setSection),
  element("h2", {}, "How to read the numbers"),
  list([
    ...new Set(data.sets.map(scoreInWords)),
    "A term's effect is its average score less that of all terms. The spread is the typical " +
      "size of an effect (their standard deviation).",
  ]),
  element("h2", {}, "What was tested"),
  list(data.tested),
  element("h2", {}, "What was not tested"),
  list(data.untested),
);
