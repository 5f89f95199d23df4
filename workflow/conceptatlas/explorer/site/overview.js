// The first view: the run's findings, from finding concepts to proving an edit.
import { clearestConcept } from "./details.js";
import { element, link, note, percent } from "./elements.js";
import { inModel } from "./model.js";
import { code, opening, paragraphs } from "./opening.js";
import { showText } from "./page.js";
import { inPair, rankedPairs } from "./pair_view.js";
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
    mainFinding(index),
    step(
      "1. Find",
      "A model stores each word, or piece of a word, as a token with a row of numbers. Tokens whose rows lie close together form a community, and a community that means something is a concept.",
      [
        clearConcepts(index),
        modelTable(index),
        part("Your own categories", [
          ...paragraphs(index.ranking_findings),
          ...rankingTable(index),
        ]),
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
      [lines("audits", "audit"), part("In your own texts", lines("shortcuts", "shortcuts"))].filter(
        Boolean,
      ),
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
      "An edit is judged on sentences that it never saw, and must beat its controls, such as random noise and the same edit of other tokens. The spread is how far the words differ in their effect.",
      [lines("proofs", "proof"), lines("edits", "edit", undefined, "edit")],
      "There is no edit to judge.",
    ),
    element("h2", {}, "What was left out"),
    index.omissions.length
      ? table("left out", [subject, why], index.omissions, { shown: 15 })
      : note("Nothing."),
  );
}

/** What a model did with real inputs matters most, and its clearest concept comes after that. */
function mainFinding({ audits, shortcuts, models }) {
  if (shortcuts.length) {
    const [{ name, model, headline }] = shortcuts;
    const toShortcuts = link({ view: "shortcuts", study: name }, `Open the shortcuts of ${model}`);
    return opening(headline, toShortcuts, " to see examples, and how to remove each.");
  }
  if (audits.length) {
    const [{ name, model, headline }] = audits;
    const toAudit = link({ view: "audit", study: name }, "Open the audit");
    return opening(
      `${model}: ${headline}`,
      toAudit,
      " to see each word's effect, and how to edit it away.",
    );
  }
  const model = models.find(({ headlines }) => headlines.length) ?? models[0];
  const toMap = link(inModel(model.name, model.headlines[0]?.community), "Open the map");
  const toAudit = [
    " To learn which concepts move a model's output, run ",
    code("conceptatlas run audit"),
    ".",
  ];
  return opening(
    clearestConcept(model),
    toMap,
    " and search for a word of your own.",
    models.some((each) => each.can_run) && toAudit,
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
    ...csvColumns("model"),
    {
      title: "concept",
      key: "name",
      show: (name, row) => [
        link(inModel(row.model, row.community), name),
        element("small", {}, row.model),
      ],
    },
    { title: "tokens", key: "size" },
    {
      title: "that fit its name",
      key: "precision",
      show: (share, row) => [percent(share), element("small", {}, `${row.shown_base_rate} of all`)],
    },
    {
      title: "stability",
      key: "stability",
      hint: "1 if other seeds find exactly the same community",
      show: (value) => value?.toFixed(2) ?? "–",
    },
    ...csvColumns("base_rate", "k", "community"),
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
  const rows = rankedPairs(index, k);
  const line = (title, row) => element("p", {}, link(inPair(row), title), `: ${row.finding}`);
  if (rows.length < 2) return rows.map((row) => line("The pair", row));
  return [line("Most alike", rows[0]), line("Least alike", rows.at(-1))];
}
