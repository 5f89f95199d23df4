// The broken tokens of a vocabulary, and what training changed.
import { count, element, link, named, note, studyChoice } from "./elements.js";
import { showText } from "./page.js";
import { csvColumns, decimalColumn, table } from "./tables.js";

const keyed = (title, key, hint) => ({ title, key, hint });
const yesOrNo = (title, key, hint) => ({
  title,
  key,
  hint,
  show: (value) => (value == null ? "–" : value ? "yes" : "no"),
});

const firstOf = (shown, all, path) =>
  shown < all && note(`These are the first ${count(shown)} of ${count(all)}. All are in ${path}.`);

export function healthView(index, state) {
  const { name, headline, notes, suspects, tokens } = named(index.health, state.study, "model");
  const columns = [
    keyed("token", "token", "As the model spells it, with its mark of a piece or of a word's start"),
    keyed("text", "text"),
    keyed("id", "token_id"),
    keyed("problem", "problem"),
    yesOrNo("broken", "broken", "No for a token that the model repeats, or that no text reaches"),
    yesOrNo("model fails", "verified", "In three prompts, it gave the token under 1% each time"),
    yesOrNo("in the template", "in_template", "The chat template, the tokenizer or generation uses it"),
    keyed("uses in your corpus", "corpus_uses"),
    decimalColumn("score", "score", "0 for a typical row, and 1 for the clearest case"),
    ...csvColumns("probability", "table", "sign", "twin_id", "also"),
  ];
  showText(
    element("h1", {}, `The health of ${name}'s vocabulary`),
    element("p", { class: "verdict" }, headline),
    studyChoice(index, "health", name),
    notes.map((text) => note(text)),
    tokens.length > 0 && table(`${name} suspects`, columns, tokens),
    firstOf(tokens.length, suspects, `health/${name}/tokens.csv`),
  );
}

export function matchingTable(name, rows, first, second) {
  const ceiling = (model, key) =>
    decimalColumn(`${model} with itself`, key, "The same share, between two seeds of this model");
  const columns = [
    keyed("level k", "k"),
    keyed("matches", "matches"),
    decimalColumn(`share of ${first}'s`, "share_a"),
    ceiling(first, "ceiling_a"),
    decimalColumn(`share of ${second}'s`, "share_b"),
    ceiling(second, "ceiling_b"),
    decimalColumn("matches if shuffled", "shuffled_matches"),
  ];
  return [
    element("h2", {}, "Communities that match"),
    note(
      "Two match when more than half of the shared tokens of each are in the other. A model ",
      "matches even itself only in part, when its communities are found again with another seed.",
    ),
    table(`${name} matching`, columns, rows),
  ];
}

export function compareView(index, state) {
  const found = named(index.compare, state.study, "comparison");
  const { name, summary } = found;
  const toCommunity = (model, key) => (text, row) =>
    text && link({ view: "model", model, community: row[key] }, text);
  const part = (title, columns, rows, more) =>
    rows.length > 0 && [
      element("h2", {}, title),
      table(`${name}: ${title}`, columns, rows, { shown: 12 }),
      more,
    ];
  const token = [keyed("token", "text"), ...csvColumns("token_id")];
  const moved = decimalColumn("moved", "moved", "In typical lengths of a row");
  const neighbours = (side) => keyed(`neighbours ${side}`, `neighbours_${side}`);
  const landed = {
    title: "landed in",
    key: "community_name",
    show: toCommunity(summary.after, "community"),
  };
  const concepts = [
    { title: "concept", key: "name", show: toCommunity(summary.before, "community") },
    keyed("tokens", "size"),
    keyed("change", "change"),
    moved,
    decimalColumn("radius", "spread", "As a multiple of its radius before"),
    decimalColumn("together", "together", "The share of its pairs that are still in one community"),
    decimalColumn("under another seed", "together_by_seed", "The same, with no training at all"),
    ...csvColumns("k", "community"),
  ];
  const effects = [
    keyed("set", "set"),
    keyed("term", "term"),
    ...["before", "after"].map((side) =>
      decimalColumn(side, `relative_${side}`, "In standard deviations of the output"),
    ),
    yesOrNo("grew", "grew", "By more than its interval"),
  ];
  const all = `compare/${summary.before}/${summary.after}/tokens.parquet`;
  showText(
    element("h1", {}, `From ${name}`),
    studyChoice(index, "compare", name),
    found.findings.map((text) => element("p", {}, text)),
    part("Concepts that changed", concepts, found.communities),
    part(
      "Tokens that moved most",
      [...token, moved, neighbours("before"), neighbours("after")],
      found.moved,
      firstOf(found.moved.length, summary.touched, all),
    ),
    part("Added tokens", [...token, landed, neighbours("after")], found.added),
    part("Removed tokens", token, found.removed),
    part("Audited effects", effects, found.effects),
    matchingTable(name, found.matching, summary.before, summary.after),
  );
}
