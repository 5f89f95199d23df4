// What is known of the selected token, of the selected community, or of the whole model.
import { withColouring } from "./colouring.js";
import { configLines } from "./config_lines.js";
import {
  address,
  button,
  choice,
  count,
  counted,
  element,
  fill,
  isolated,
  link,
  note,
  percent,
  spaced,
  swatch,
  warning,
} from "./elements.js";
import { handToNotebook } from "./notebook.js";
import { opening } from "./opening.js";
import {
  BASE_RATE,
  csvButton,
  csvColumns,
  decimalColumn,
  PRECISION,
  Q_VALUE,
  table,
} from "./tables.js";

const [TOKENS_AT_FIRST, MORE_TOKENS] = [60, 500];
const listLengths = new Map();

export function tokenLink(model, row, state = model.tokenState(row)) {
  return element("a", { class: "token", href: address(state) }, isolated(model.shown(row)));
}

export const tokenRecord = (model, row) => ({
  token_id: model.ids[row],
  text: model.texts[row],
  word_start: Boolean(model.starts[row]),
});

export const tokenColumns = (record, colouring) =>
  csvColumns(...new Set([...Object.keys(record), ...(colouring ? [colouring.title] : [])]));

/** A list that grows on request, and is as long again when it comes back under its `name`. */
export function tokenList(model, name, rows, stateOf) {
  const list = element("div", { class: "tokens members" });
  const more = button("", () => extend(MORE_TOKENS).focus(), { class: "small" });
  function extend(number) {
    const next = rows.slice(list.children.length, list.children.length + number);
    const links = next.map((row) => tokenLink(model, row, stateOf(row)));
    list.append(...links);
    listLengths.set(name, Math.max(list.children.length, TOKENS_AT_FIRST));
    more.textContent = `${count(rows.length - list.children.length)} more`;
    more.hidden = list.children.length === rows.length;
    return links[0];
  }
  extend(listLengths.get(name) ?? TOKENS_AT_FIRST);
  return [list, more];
}

export function tokenDetails(model, row, neighbours, selected) {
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

/** `between` stands after the evidence, which should be in sight without scrolling. */
export function communityDetails(model, community, details, members, study, between, colouring) {
  const [stability, lowest] = details.stability;
  const [size, k] = [model.sizes[community], model.ks[model.depths[community]]];
  const parent = model.parents[community];
  const { core, fringe } = members;
  const stateOf = (row) => ({ ...model.communityState(community), token: model.ids[row] });
  const name = `${model.name} ${model.path(community)}`;
  const isMeasured = stability != null;
  const described = (row) => ({
    ...tokenRecord(model, row),
    typicality_rank: members.place[row] + 1,
    confidence: Number(members.confidence[row].toFixed(3)),
    core: isMeasured ? !members.isFringe(row) : null,
  });
  const all = [...core, ...fringe];
  const cited = { communities: [`${model.path(community)}@${details.hash}`] };
  const lines = element("div");
  const showLines = (part) => {
    const rows = part === "core" ? core : all;
    fill(
      lines,
      configLines(model, rows, study, { ...cited, ...(part === "core" && { core: true }) }),
    );
    handToNotebook(model, rows);
  };
  showLines("all");
  const parts = [
    ["all", `all ${count(size)} members`],
    ["core", `the core of ${count(core.length)}`],
  ];
  return element(
    "div",
    { id: "community" },
    element(
      "section",
      {},
      element("h2", {}, swatch(model.colour(community)), model.names[community]),
      note(
        `${counted(size, "token")} at k = ${k}, within `,
        link(
          model.communityState(parent),
          parent < 0 ? "the whole vocabulary" : model.names[parent],
        ),
        `. Its path is ${model.path(community)}.`,
      ),
      details.suggestion && element("p", {}, "Model-labelled name: ", isolated(details.suggestion)),
      (details.flags ?? []).map(warning),
      evidenceTable(model, community, details),
      element("h3", {}, `Stability: ${isMeasured ? stability.toFixed(2) : "not measured"}`),
      isMeasured &&
        note(
          `Its mean overlap with its best match under other seeds; ${lowest.toFixed(2)} at worst. `,
          stability < 0.5 && "Below 0.5, do not rely on these very members.",
        ),
    ),
    between,
    element(
      "section",
      {},
      element(
        "h3",
        {},
        `${isMeasured ? `Its core of ${count(core.length)}` : "Members"}, the most typical first`,
      ),
      isMeasured &&
        note(`These stay with it under at least ${percent(model.coreFrom)} of the other seeds.`),
      tokenList(model, `${name} core`, core, stateOf),
      fringe.length > 0 && [
        element("h3", {}, `Its fringe of ${count(fringe.length)}, the most typical first`),
        element("div", { class: "fringe" }, tokenList(model, `${name} fringe`, fringe, stateOf)),
      ],
      csvButton(`${name} members`, tokenColumns(described(all[0]), colouring), () =>
        withColouring(colouring, all, () => model.depths[community], described),
      ),
      element("h3", {}, "Take it further"),
      core.length > 0 &&
        fringe.length > 0 &&
        element("p", {}, choice("With", parts, "all", showLines)),
      lines,
    ),
  );
}

function evidenceTable(model, community, details) {
  const rows = (details.evidence ?? []).map((values) =>
    Object.fromEntries(model.evidenceColumns.map((key, at) => [key, values[at]])),
  );
  if (!rows.length) return note("No reference has a label that is commoner here than elsewhere.");
  const label = (text, { reference }) => [isolated(text), element("small", {}, spaced(reference))];
  const shuffled = decimalColumn("shuffled", "shuffled", "The precision of random communities");
  const columns = [
    { title: "label", key: "phrase", show: label },
    PRECISION,
    decimalColumn("in core", "core_precision", "The same share among the members of the core"),
    BASE_RATE,
    { ...shuffled, csvOnly: true },
    Q_VALUE,
    ...csvColumns("reference", "facet", "hits", "recall"),
  ];
  return [
    !rows[0].significant && note("No label is significant. This one came nearest:"),
    rows[0].significant &&
      !details.isNamed &&
      note("Its most typical members bear out no label, so it has none."),
    table(`${model.name} ${model.path(community)} evidence`, columns, rows, { shown: 2 }),
  ];
}

export function clearestConcept({ name, headlines }) {
  if (headlines.length) return `The clearest concept of ${name} is ${headlines[0].finding}`;
  return `No community of ${name} with over ten tokens clearly matches the outside data.`;
}

export function modelDetails(entry) {
  const columns = [
    { title: "k", key: "k", hint: "The number of neighbours that this level was built from" },
    { title: "communities", key: "communities" },
    { title: "significant", key: "significant", hint: "Those with a label beyond chance" },
    {
      title: "in cores",
      key: "core_share",
      show: percent,
      hint: "Tokens that other seeds keep with their community",
    },
    decimalColumn("stability", "token_stability", "The mean stability of a token's community"),
  ];
  const state = (row) => ({ view: "model", model: entry.name, community: row.community });
  return element(
    "section",
    {},
    element("h2", {}, entry.name),
    opening(
      clearestConcept(entry),
      "Search for a word, or click a label, a point or a line of the tree. Zoom in for smaller ",
      "communities.",
    ),
    note(
      `Each point is one of ${counted(entry.tokens, "token")}, whose rows have `,
      `${count(entry.width)} numbers. ## marks a piece of a word.`,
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
