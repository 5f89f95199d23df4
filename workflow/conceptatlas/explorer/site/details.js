// What is known of the selected token, of the selected community, or of the whole model.
"use strict";

const MEMBERS_AT_ONCE = 60;

function tokenLink(model, row, state = model.tokenState(row)) {
  return element("a", { class: "token", href: address(state) }, isolated(model.shown(row)));
}

function tokenDetails(model, row, neighbours, selected) {
  const steps = model.ancestors(model.leaves[row]).map((community) => {
    const state = { ...model.communityState(community), token: model.ids[row] };
    return element(
      "li",
      { "aria-current": community === selected && "true" },
      element("small", {}, `k = ${model.ks[model.depths[community]]}`),
      link(state, model.names[community]),
      element("small", {}, count(model.sizes[community])),
    );
  });
  const nearest = neighbours.map((at) => [
    element("span", {}, tokenLink(model, at.row), element("small", {}, at.similarity.toFixed(2))),
  ]);
  return element(
    "section",
    { id: "token" },
    element("h2", {}, isolated(model.shown(row))),
    note(
      `Token ${model.ids[row]}, which ${model.starts[row] ? "starts" : "does not start"} a word.`,
    ),
    element("h3", {}, "Its path"),
    element("ol", { class: "path" }, steps),
    element("h3", {}, "Its nearest tokens, by cosine"),
    element("div", { class: "tokens" }, nearest),
  );
}

function communityDetails(model, community, details, canRun) {
  const [stability, lowest] = details.stability;
  const [size, k] = [model.sizes[community], model.ks[model.depths[community]]];
  const parent = model.parents[community];
  return element(
    "section",
    { id: "community" },
    element("h2", {}, swatch(model.colour(community)), model.names[community]),
    note(
      `${counted(size, "token")} at k = ${k}. Path ${model.path(community)}, within `,
      link(model.communityState(parent), parent < 0 ? "the whole vocabulary" : model.path(parent)),
      ".",
    ),
    details.suggestion && element("p", {}, "Model-labelled name: ", isolated(details.suggestion)),
    (details.flags ?? []).map((text) => element("p", { class: "warning" }, text)),
    element("h3", {}, `Stability: ${stability == null ? "not measured" : stability.toFixed(2)}`),
    stability != null &&
      note(
        `Its mean overlap with its best match under other seeds; ${lowest.toFixed(2)} at worst. `,
        stability < 0.5 && "Below 0.5, do not rely on these very members.",
      ),
    element("h3", {}, "Evidence"),
    evidenceTable(model, community, details),
    element("h3", {}, "Members, the most typical first"),
    memberList(model, community, details),
    element("h3", {}, "Edit this concept"),
    canRun
      ? [
          note(
            "Put this in config.yaml, and run the target debias. If it has experiments already, ",
            "add only the lines from “- name” on.",
          ),
          copyable(editLines(model, community, details)),
        ]
      : note("A file of vectors cannot run, so it cannot be edited."),
  );
}

function evidenceTable(model, community, details) {
  const rows = (details.evidence ?? []).map((values) =>
    Object.fromEntries(model.evidenceColumns.map((key, at) => [key, values[at]])),
  );
  if (!rows.length) return note("No reference has a label that is commoner here than elsewhere.");
  const label = (text, { reference, facet }) => [
    isolated(text),
    element("small", {}, `${reference}, ${facet}`.replaceAll("_", " ")),
  ];
  const shuffled = decimalColumn("shuffled", "shuffled", "The precision of random communities");
  const columns = [
    { title: "label", key: "label", show: label },
    PRECISION,
    BASE_RATE,
    shuffled,
    Q_VALUE,
    ...csvColumns("reference", "facet", "hits", "recall"),
  ];
  return [
    !rows[0].significant && note("No label is significant. This one came nearest:"),
    table(`${model.name} ${model.path(community)} evidence`, columns, rows, 4),
  ];
}

function memberList(model, community, details) {
  const rows = [...new Set([...details.central, ...model.members(community)])];
  const list = element("div", { class: "tokens members" });
  const more = button("More", () => extend(500).focus(), { class: "small" });
  function extend(number) {
    const next = rows.slice(list.children.length, list.children.length + number);
    const state = model.communityState(community);
    const links = next.map((row) => tokenLink(model, row, { ...state, token: model.ids[row] }));
    list.append(...links);
    more.hidden = list.children.length === rows.length;
    return links[0];
  }
  extend(MEMBERS_AT_ONCE);
  const columns = ["token_id", "text", "word_start"].map((key) => ({ title: key, key }));
  const described = (row) => ({
    token_id: model.ids[row],
    text: model.texts[row],
    word_start: Boolean(model.starts[row]),
  });
  const name = `${model.name} ${model.path(community)} members`;
  return [list, more, csvButton(name, columns, () => rows.map(described))];
}

/** JSON's strings are YAML's too. */
function editLines(model, community, details) {
  const path = model.path(community);
  const word = details.central.find((row) => model.starts[row]) ?? details.central[0];
  return [
    "debias:",
    "  experiments:",
    `    - name: ${JSON.stringify(`edit-${details.hash.slice(0, 8)}`)}`,
    `      model: ${JSON.stringify(model.name)}`,
    "      groups:",
    `        - communities: ["${path}@${details.hash}"]`,
    "          # Replace this with the benchmark's",
    "          # words for the group, as in [Indian].",
    `          words: [${JSON.stringify(model.texts[word])}]`,
  ].join("\n");
}

function modelDetails(entry) {
  const columns = [
    { title: "k", key: "k", hint: "The number of neighbours that this level was built from" },
    { title: "communities", key: "communities" },
    { title: "significant", key: "significant", hint: "Those with a label beyond chance" },
    decimalColumn("stability", "token_stability", "The mean stability of a token's community"),
  ];
  const state = (row) => ({ view: "model", model: entry.name, community: row.community });
  return element(
    "section",
    {},
    element("h2", {}, entry.name),
    note(`${counted(entry.tokens, "token")} of ${count(entry.width)} dimensions.`),
    element(
      "p",
      {},
      "Each point is a token, and ## marks a piece of a word. Search for a word, or click a label, ",
      "a point or a line of the tree. Scroll to zoom into smaller communities.",
    ),
    entry.headlines.length > 0 && element("h3", {}, "Good places to start"),
    element(
      "ul",
      {},
      entry.headlines.map((row) => element("li", {}, link(state(row), row.name))),
    ),
    element("h3", {}, "Levels"),
    note("Each level splits the communities of the one before, using fewer neighbours (k)."),
    table(`${entry.name} levels`, columns, entry.levels),
  );
}
