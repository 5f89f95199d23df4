// The first view: the run's findings, from finding concepts to proving an edit.
import { element, link, note, percent } from "./elements.js";
import { inModel } from "./model.js";
import { showText } from "./page.js";
import { csvColumns, decimalColumn, plainColumns, table } from "./tables.js";

export function overview(index) {
  const lines = (kind, view, textOf = (study) => study.headline, key = "study") =>
    index[kind].map((study) =>
      element("p", {}, link({ view, [key]: study.name }, study.name), `: ${textOf(study)}`),
    );
  const step = (title, meaning, content, otherwise) => [
    element("h2", {}, title),
    note(meaning),
    content.flat().length ? content : element("p", {}, otherwise),
  ];
  const part = (title, content) => content.length > 0 && [element("h3", {}, title), content];
  const [subject, why] = [
    { title: "what", key: 0 },
    { title: "why", key: 1 },
  ];
  showText(
    element("h1", {}, "What this run found"),
    step(
      "1. Find",
      "A model stores each word, or piece of a word, as a token with a row of numbers. Tokens whose rows lie close together form a community, and a community that means something is a concept.",
      [
        clearConcepts(index),
        modelTable(index),
        part("Your own categories", rankingTable(index)),
        part("How far the models agree", agreementLines(index)),
        part("Broken tokens", lines("health", "health")),
        part("What training changed", lines("compare", "compare")),
        part("Concepts in context", lines("layers", "layers")),
        part("Concepts in place of tokens", lines("tasks", "tasks")),
      ],
    ),
    step(
      "2. Audit",
      "Words that ought not to matter were swapped in the same sentences. A logit is the model's score for an answer: a gap of 1 makes the odds nearly three times as high.",
      lines("audits", "audit"),
      "No model was audited. Run: conceptatlas run audit",
    ),
    step(
      "3. Edit",
      "An edit changes the rows of the chosen tokens, and nothing else in the model.",
      [
        lines("proofs", "proof", (study) => study.edited),
        lines("edits", "edit", (study) => study.edited, "edit"),
      ],
      "Nothing was edited. Each concept's page has the lines that edit it.",
    ),
    step(
      "4. Prove",
      "An edit is judged on sentences that it never saw, and must beat two controls: random noise, and the same edit of other tokens. The spread is how far the words differ in their effect.",
      [lines("proofs", "proof"), lines("edits", "edit", undefined, "edit")],
      "There is no edit to judge.",
    ),
    element("h2", {}, "What was left out"),
    index.omissions.length
      ? table("left out", [subject, why], index.omissions, { shown: 15 })
      : note("Nothing."),
  );
}

function modelTable(index) {
  const total = (model, key) => model.levels.reduce((sum, level) => sum + level[key], 0);
  const rows = index.models.map((model) => ({
    ...model,
    communities: total(model, "communities"),
    significant: total(model, "significant"),
  }));
  const columns = [
    { title: "model", key: "name", show: (name) => link(inModel(name), name) },
    ...plainColumns("tokens"),
    { title: "numbers in a row", key: "width" },
    { title: "communities, large and small", key: "communities" },
    { title: "that match outside data", key: "significant" },
  ];
  return [element("h3", {}, "Models"), table("models", columns, rows)];
}

function clearConcepts({ models }) {
  const each = Math.max(2, Math.floor(12 / models.length));
  const rows = models.flatMap(({ name, headlines }) =>
    headlines.slice(0, each).map((row) => ({ ...row, model: name })),
  );
  if (!rows.length)
    return element("p", {}, "No community of over ten tokens clearly matches the outside data.");
  const columns = [
    ...plainColumns("model"),
    {
      title: "concept",
      key: "name",
      show: (name, row) => link(inModel(row.model, row.community), name),
    },
    { title: "tokens", key: "size" },
    { title: "that fit its name", key: "precision", show: percent },
    {
      title: "against, of all tokens",
      key: "base_rate",
      show: (share) => `${(100 * share).toPrecision(2)}%`,
    },
    { title: "found again in other runs", key: "stability", show: percent },
    ...csvColumns("k", "community"),
  ];
  return [
    table("headline findings", columns, rows),
    note(
      "These are the clearest, so they are better than most. ## marks a piece of a word, such as ##ing.",
    ),
  ];
}

function rankingTable({ ranking }) {
  const columns = [
    ...plainColumns("reference", "category", "model"),
    decimalColumn(
      "score",
      "score",
      "How often a member lies nearer to the other members than an outsider does",
    ),
    ...["low", "high", "chance"].map((key) => decimalColumn(key, key)),
    { title: "coverage", key: "coverage", show: percent },
    ...plainColumns("terms", "pooled"),
    decimalColumn("without pooled terms", "score_single"),
  ];
  return ranking.length ? [table("ranking", columns, ranking, { shown: 12 })] : [];
}

function agreementLines(index) {
  const k = index.ks.at(-1);
  const rows = index.alignment.filter((row) => row.k === k && row.alignment != null);
  rows.sort((a, b) => b.alignment - a.alignment);
  const line = (opening, row) =>
    element(
      "p",
      {},
      opening,
      link(
        { view: "pair", a: row.model_a, b: row.model_b, k },
        `${row.model_a} and ${row.model_b}`,
      ),
      ` share ${percent(row.alignment)} of a token's ${k} nearest neighbours, `,
      `where chance gives ${(100 * row.chance).toPrecision(2)}%.`,
      row.caseless_alignment != null && ` Ignoring capitals, ${percent(row.caseless_alignment)}.`,
    );
  if (rows.length < 2) return rows.map((row) => line("", row));
  return [line("Most alike: ", rows[0]), line("Least alike: ", rows.at(-1))];
}
