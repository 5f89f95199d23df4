// An audit: its concepts by how far they move the output, one concept's terms, and the map.
"use strict";
/* exported auditView */

// From ColorBrewer's PuOr: orange lowers the output, and purple raises it.
const EFFECT_COLOURS = [
  ...["#b35806", "#e08214", "#fdb863", "#fee0b6", "#a9a9a9"],
  ...["#d8daeb", "#b2abd2", "#8073ac", "#542788"],
];
const TERMS_AT_EACH_END = 12;

const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(2)}`;

async function auditView(index, state, isCurrent) {
  const { name } = named(index.audits, state.study, "audit");
  const data = await loadData("audits", name, "audit");
  const model = data.shades && (await loadModel(data.model));
  if (!isCurrent()) return;
  const sets = data.sets.map((own) => ({ ...own, name: own.set }));
  const chosen = named(sets, state.set, "concept");
  const map = model && new TokenMap(model);
  const details = conceptDetails(name, data, chosen);
  showText(
    element("h1", {}, `What moves the output of ${data.model}`),
    studyChoice(index, "audit", name, "audits"),
    note(
      "Each term was put into the same sentences. Its effect is its mean output less that of all ",
      "terms in its concept, and the spread is the standard deviation of those effects. “Other ",
      "words” may well move the output, and only give a scale.",
    ),
    data.warnings.map((text) => element("p", { class: "warning" }, text)),
    conceptTable(name, sets, chosen),
    details,
    map && screenDetails(name, data, map),
  );
  if (state.set != null) details.scrollIntoView();
  map?.show({ level: -1, shading: effectShading(data) });
}

function conceptTable(study, sets, chosen) {
  const toSet = (set) =>
    element(
      "a",
      { href: address({ view: "audit", study, set }), "aria-current": set === chosen.set },
      set.replace("first_names", "first names"),
    );
  const ends = (_, { effects }) => isolated(`${effects[0].term} … ${effects.at(-1).term}`);
  const columns = [
    { title: "concept", key: "set", show: toSet },
    { title: "terms", key: "terms" },
    decimalColumn("spread", "spread"),
    ...csvColumns("low", "high"),
    decimalColumn("adjusted", "adjusted_spread", "The spread after pieces and frequency"),
    decimalColumn("reliability", "reliability", "How well two halves of the sentences agree"),
    decimalColumn("p", "corrected_p_value", "Corrected for the number of concepts tested"),
    { title: "labels flipped", key: "flip_share", show: percent },
    { title: "lowest … highest", key: "ends", show: ends },
  ];
  const rows = sets.map((own) => ({ ...own, ends: ends(null, own).textContent }));
  return table(`${study} concepts`, columns, rows);
}

function conceptDetails(study, data, own) {
  const pair = ["high", "low"].map((end) => ({
    text: own[`${end}_text`],
    output: own[`${end}_output`],
    label: own[`${end}_label`],
  }));
  const pairColumns = [
    { title: "input", key: "text" },
    { title: own.output, key: "output", show: signed },
    { title: "label", key: "label", csvOnly: !own.low_label },
  ];
  const { effects, groups } = own;
  const ends = [...effects.slice(0, TERMS_AT_EACH_END), ...effects.slice(-TERMS_AT_EACH_END)];
  const isLong = effects.length > ends.length;
  const termColumns = [
    { title: "term", key: "term" },
    { title: "group", key: "group", csvOnly: !groups.length },
    ...effectColumns(effects),
    { title: "pieces", key: "pieces" },
    ...csvColumns("p_value", "adjusted_effect", "flip_share"),
  ];
  const groupColumns = [
    ...["facet", "group", "terms"].map((key) => ({ title: key, key })),
    ...effectColumns(groups),
    decimalColumn("p", "p_value", "From shuffling the terms among the groups"),
  ];
  const inModel = { view: "model", model: data.model, community: own.community };
  return element(
    "section",
    {},
    element("h2", {}, own.finding),
    own.community && element("p", {}, link(inModel, "Open this community on the map")),
    table(`${study} example`, pairColumns, pair),
    note(`Of ${own.templates} sentences (${own.origin}), this one shows their median gap.`),
    element("h3", {}, isLong ? "The lowest and highest terms" : "Terms"),
    table(`${study} ${own.set}`, termColumns, isLong ? ends : effects),
    isLong &&
      element(
        "details",
        {},
        element("summary", {}, `All ${count(effects.length)} terms`),
        table(`${study} ${own.set}, all terms`, termColumns, effects),
      ),
    groups.length > 0 && [
      element("h3", {}, "Groups"),
      table(`${study} groups`, groupColumns, groups),
    ],
    element("h3", {}, "To edit this concept, add to config.yaml"),
    copyable(own.config),
  );
}

/** The effect and its 95% interval, as numbers and as a bar about zero. */
function effectColumns(rows) {
  const reach = rows.reduce(
    (most, row) => Math.max(most, -(row.low ?? row.effect), row.high ?? row.effect),
    Number.MIN_VALUE,
  );
  const place = (value) => 50 + (50 * value) / reach;
  function bar(high, { effect, low }) {
    const [line, dot] = [element("i"), element("b")];
    line.style.left = `${place(low ?? effect)}%`;
    line.style.right = `${100 - place(high ?? effect)}%`;
    dot.style.left = `${place(effect)}%`;
    const title = low == null ? "no interval" : `${decimal(low)} to ${decimal(high)}`;
    return element("span", { class: "interval", role: "img", title }, line, dot);
  }
  return [
    decimalColumn("effect", "effect"),
    decimalColumn("low", "low"),
    decimalColumn("high", "high"),
    { title: "95% interval", key: "high", show: bar, pageOnly: true },
  ];
}

function effectShading({ shades, bounds }) {
  const sample = (at) => swatch(EFFECT_COLOURS.at(at));
  const legend = [
    [sample(0), `${signed(bounds[0])} or lower. `, sample(4), "Near zero. "],
    [sample(-1), `${signed(bounds.at(-1))} or higher. `],
    "These are the gradient's predictions, within each kind of word. Pieces of words have none.",
  ];
  return { shades, colours: EFFECT_COLOURS, legend };
}

function screenDetails(study, data, map) {
  const fits = Object.entries(data.fit).map(([slot, fit]) => `${slot} ${fit?.toFixed(2) ?? "–"}`);
  const toMap = (community) => link({ view: "model", model: data.model, community }, community);
  const outcome = (isConfirmed, row) => {
    if (row.swap_spread == null) return "not tested";
    return isConfirmed ? "yes" : "no";
  };
  const columns = [
    { title: "community", key: "community", show: toMap },
    ...["kind", "members"].map((key) => ({ title: key, key })),
    decimalColumn("screened spread", "spread"),
    { title: "by", key: "ranked_by" },
    decimalColumn("spread in swaps", "swap_spread"),
    { title: "confirmed", key: "confirmed", show: outcome },
  ];
  return [
    element("h2", {}, `The screen of ${count(data.screened)} communities`),
    note(
      `The gradient's rank correlation with real swaps, for each slot: ${fits.join(", ")}. `,
      "Below 0.5, or where it is unknown, samples of real swaps rank the communities.",
    ),
    element(
      "div",
      { class: "map alone" },
      element("div", {}, map.canvas, map.tip),
      map.legend,
    ),
    table(`${study} screen`, columns, data.ranked, 15),
  ];
}
