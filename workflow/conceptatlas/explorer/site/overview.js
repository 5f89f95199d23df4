// The first view: the models, what was found, and what was left out.
"use strict";

function overview(index) {
  const inModel = (name, community) => ({ view: "model", model: name, community });
  const models = index.models.map((model) => ({
    ...model,
    communities: model.levels.reduce((sum, level) => sum + level.communities, 0),
    significant: model.levels.reduce((sum, level) => sum + level.significant, 0),
  }));
  const modelColumns = [
    { title: "model", key: "name", show: (name) => link(inModel(name), name) },
    { title: "tokens", key: "tokens" },
    { title: "dimensions", key: "width" },
    { title: "communities, all levels", key: "communities" },
    { title: "with a significant label", key: "significant" },
  ];
  const headlines = (number) =>
    index.models.flatMap(({ name, headlines }) =>
      headlines.slice(0, number).map((row) => ({ ...row, model: name })),
    );
  const findings = headlines(Math.max(2, Math.floor(12 / models.length)));
  const findingColumns = [
    { title: "model", key: "model" },
    {
      title: "concept",
      key: "name",
      show: (name, row) => link(inModel(row.model, row.community), name),
    },
    { title: "tokens", key: "size" },
    PRECISION,
    BASE_RATE,
    ...csvColumns("k", "community"),
    decimalColumn(
      "stability",
      "stability",
      "How well other seeds find the same members, from 0 to 1",
    ),
  ];
  const [subject, why] = [
    { title: "what", key: 0 },
    { title: "why", key: 1 },
  ];
  showText(
    element("h1", {}, "The concepts in these models' embeddings"),
    studyLines(index, "proof", "What an edit gained and cost", "proofs"),
    studyLines(index, "audit", "What moves the output", "audits"),
    studyLines(index, "compare", "What training changed"),
    studyLines(index, "health", "Broken tokens"),
    element("h2", {}, "Models"),
    element(
      "p",
      {},
      "Each vocabulary is split into nested communities of tokens that lie close together. ",
      "Open a model to explore its map.",
    ),
    table("models", modelColumns, models),
    element("h2", {}, "Clear concepts"),
    findings.length
      ? [
          note(
            "Precision is the share of a community that outside data gives its label, and the base ",
            "rate that share in the whole vocabulary. These were picked for strong and stable ",
            "evidence, so they are better than most.",
          ),
          table("headline findings", findingColumns, findings),
        ]
      : note("No unflagged community of over ten tokens has a significant label on most members."),
    agreementLines(index),
    index.edits.length > 0 && element("h2", {}, "Experiments"),
    index.edits.map(({ name, model, edit, verdict, is_demo }) =>
      element(
        "p",
        {},
        link({ view: "edit", edit: name }, name),
        ` in ${model}, by ${edit}: `,
        element("strong", {}, verdict),
        is_demo ? " (a demonstration only)." : ".",
      ),
    ),
    studyLines(index, "tasks", "Concepts in place of tokens"),
    studyLines(index, "layers", "Layers"),
    element("h2", {}, "What was left out"),
    index.omissions.length
      ? table("left out", [subject, why], index.omissions, 15)
      : note("Nothing."),
  );
}

function studyLines(index, view, title, kind = view) {
  const line = ({ name, headline }) =>
    element("p", {}, link({ view, study: name }, name), `: ${headline}`);
  return index[kind].length > 0 && [element("h2", {}, title), index[kind].map(line)];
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
      ` share ${(100 * row.alignment).toFixed(0)}% of a token's ${k} nearest neighbours, `,
      `where chance gives ${(100 * row.chance).toPrecision(2)}%.`,
      row.caseless_alignment != null && ` Across letter case, ${percent(row.caseless_alignment)}.`,
    );
  if (!rows.length) return null;
  const lines =
    rows.length > 1
      ? [line("Most alike: ", rows[0]), line("Least alike: ", rows.at(-1))]
      : line("", rows[0]);
  return [element("h2", {}, "Agreement"), lines];
}
