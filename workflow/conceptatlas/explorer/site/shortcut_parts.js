// What the explorer's view of shortcuts shares with the page of one search.
import { copyable, count, element, isolated, note, percent } from "./elements.js";
import { csvColumns, plainColumns, table } from "./tables.js";

const EXAMPLE_COLUMNS = [
  ...plainColumns("text", "deleted"),
  { title: "probability", key: "before", show: percent },
  { title: "without those words", key: "after", show: percent },
];
const points = (share) => (100 * share).toFixed(0);
const COLUMNS = [
  ...plainColumns("rank", "name"),
  { title: "pushes towards", key: "label" },
  ...plainColumns("texts"),
  {
    title: "effect",
    key: "effect",
    hint: "The points of probability that the label loses without the words, and the 95% interval",
    show: (effect, { low, high }) => `${points(effect)} (${points(low)} to ${points(high)})`,
  },
  { title: "labels that depend on it", key: "depend", hint: "Estimated from the tested texts" },
  { title: "confirmed", key: "confirmed", show: (is) => (is ? "yes" : "no") },
  ...csvColumns("low", "high", "corrected_p_value", "tested", "flips", "k", "community", "kind"),
  ...csvColumns("accuracy_agreeing", "agreeing", "accuracy_disagreeing", "disagreeing", "words"),
];

/** `moreWays` gives further ways to remove a concept, beside its call. */
export function shortcutSections(name, { concepts }, moreWays = () => null) {
  const section = (title, meaning, rows) => [
    element("h2", {}, title),
    note(meaning),
    rows.length ? rows.map((row) => concept(row, moreWays)) : element("p", {}, "None was found."),
  ];
  const confirmed = concepts.filter((row) => row.confirmed);
  return [
    section(
      "Concepts that seldom ought to matter",
      "These are names, places, numbers and the like. Whether one is a shortcut is for you to say.",
      confirmed.filter((row) => row.kind),
    ),
    section(
      "Other concepts",
      "Most of these are what the model ought to read. Look for one that is not.",
      confirmed.filter((row) => !row.kind),
    ),
    element("h2", {}, "All that were tested"),
    note(
      "One half of the texts chose these concepts, and their words were deleted from texts of " +
        "the other half. A concept is confirmed if its effect is clearly above 2 points, after " +
        "allowing for the number of tests.",
    ),
    table(`${name} shortcuts`, COLUMNS, concepts, { shown: 10 }),
  ];
}

function concept(row, moreWays) {
  const removal = row.call
    ? [copyable(row.call), moreWays(row)]
    : note("An edit is fitted on single texts, so none can be offered for pairs.");
  return element(
    "section",
    { class: "shortcut" },
    element("h3", {}, `${row.rank}. `, isolated(row.name)),
    element("p", {}, row.finding),
    note(`About ${count(row.depend)} of your texts owe their label to: `, isolated(row.some_words)),
    element("div", { class: "texts" }, table(`examples ${row.rank}`, EXAMPLE_COLUMNS, row.examples)),
    element("details", {}, element("summary", {}, "Remove it"), removal),
  );
}
