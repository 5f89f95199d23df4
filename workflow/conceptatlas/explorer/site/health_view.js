// The broken tokens of a vocabulary, and what training changed.
import { element, link, named, note, studyChoice } from "./elements.js";
import { code, opening, paragraphs } from "./opening.js";
import { showText } from "./page.js";
import { csvColumns, decimalColumn, table } from "./tables.js";

const keyed = (title, key, hint) => ({ title, key, hint });
const yesOrNo = (title, key, hint) => ({
  title,
  key,
  hint,
  show: (value) => (value == null ? "–" : value ? "yes" : "no"),
});

function nextForHealth(health, canRun) {
  const run = code("conceptatlas run health");
  if (!health.has_broken) return "Nothing needs a repair.";
  if (!canRun)
    return "A file of vectors cannot be repaired, so leave these words out where you use it.";
  if (health.is_repaired) {
    const folder = code(`results/health/${health.name}/repaired`);
    return [
      "Train the repaired model in place of the original. The command ",
      run,
      " saves it in ",
      folder,
      ".",
    ];
  }
  const repair = [
    "list the model under ",
    code("health.repair"),
    " in config.yaml, and run ",
    run,
    ".",
  ];
  if (health.has_broken_in_use) return ["Repair these rows before you train. To do so, ", repair];
  if (health.has_corpus)
    return ["Your corpus needs no repair. To repair the rows all the same, ", repair];
  return [
    ["To learn whether they matter, list your texts under ", code("health.corpus"), ". "],
    ["To repair them, ", repair],
  ];
}

export function healthView(index, state) {
  const health = named(index.health, state.study, "model");
  const { name, headline, notes, suspects, tokens } = health;
  const wasAsked = tokens.some((token) => token.verified != null);
  const columns = [
    keyed(
      "token",
      "token",
      "As the model spells it, with its mark of a piece or of a word's start",
    ),
    keyed("text", "text"),
    keyed("id", "token_id"),
    keyed("problem", "problem"),
    yesOrNo("broken", "broken", "No for a token that the model repeats, or that no text reaches"),
    wasAsked &&
      yesOrNo("model fails", "verified", "In three prompts, it gave the token under 1% each time"),
    yesOrNo(
      "in the template",
      "in_template",
      "The chat template, the tokenizer or generation uses it",
    ),
    // A column of dashes would read as no uses, where nothing was counted.
    health.has_corpus && keyed("uses in your corpus", "corpus_uses"),
    decimalColumn("score", "score", "0 for a typical row, and 1 for the clearest case"),
    ...csvColumns("probability", "table", "sign", "twin_id", "also"),
  ].filter(Boolean);
  const stored = { total: suspects, path: `results/health/${name}/tokens.csv` };
  showText(
    element("h1", {}, `The health of ${name}'s vocabulary`),
    opening(headline, nextForHealth(health, named(index.models, name, "model").can_run)),
    studyChoice(index, "health", name),
    notes.map((text) => note(text)),
    tokens.length > 0 && table(`${name} suspects`, columns, tokens, { stored }),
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
  const part = (title, columns, key, file) => {
    const path = `results/compare/${summary.before}/${summary.after}/${file}.parquet`;
    const options = { shown: 12, stored: { total: found.totals[key], path } };
    const shown = found[key].length > 0 && table(`${name}: ${title}`, columns, found[key], options);
    return shown && [element("h2", {}, title), shown];
  };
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
  const movement = {
    view: "model",
    model: summary.after,
    colour: `movement since ${summary.before}`,
  };
  showText(
    element("h1", {}, `What training changed, from ${name}`),
    opening(
      found.headline,
      link(movement, "See on the map where the rows moved"),
      ". Check below that the concepts which changed are those that your training was about.",
    ),
    studyChoice(index, "compare", name),
    paragraphs(found.findings.slice(1)),
    part("Concepts that changed", concepts, "communities", "communities"),
    part(
      "Tokens that moved most",
      [...token, moved, neighbours("before"), neighbours("after")],
      "moved",
      "tokens",
    ),
    part("Added tokens", [...token, landed, neighbours("after")], "added", "tokens"),
    part("Removed tokens", token, "removed", "removed"),
    part("Audited effects", effects, "effects", "effects"),
    matchingTable(name, found.matching, summary.before, summary.after),
  );
}
