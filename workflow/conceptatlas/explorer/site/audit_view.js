// An audit: its concepts by how far they move the output, one concept's terms, and the map.
import { effectShading, signed } from "./colouring.js";
import { section } from "./config_lines.js";
import {
  address,
  copyable,
  count,
  decimal,
  element,
  isolated,
  link,
  named,
  note,
  percent,
  studyChoice,
} from "./elements.js";
import { loadData } from "./loading.js";
import { TokenMap } from "./map.js";
import { inModel, loadModel } from "./model.js";
import { folding, reveal, showText } from "./page.js";
import { csvColumns, decimalColumn, table } from "./tables.js";

const TERMS_AT_EACH_END = 12;

export async function auditView(index, state, isCurrent) {
  const { name } = named(index.audits, state.study, "audit");
  const data = await loadData("audits", name, "audit");
  const model = data.predicted.length > 0 && (await loadModel(data.model));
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
  reveal(state.set != null && details, `${name} ${state.set}`);
  if (map) map.show({ level: -1, shading: effectShading(data.predicted) });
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
  return element(
    "section",
    { tabindex: -1 },
    element("h2", {}, own.finding),
    own.community &&
      element("p", {}, link(inModel(data.model, own.community), "Open this community on the map")),
    table(`${study} ${own.set} example`, pairColumns, pair),
    note(`Of ${own.templates} sentences (${own.origin}), this one shows their median gap.`),
    element("h3", {}, isLong ? "The lowest and highest terms" : "Terms"),
    table(`${study} ${own.set}`, termColumns, isLong ? ends : effects, { csvRows: effects }),
    isLong &&
      folding(
        `All ${count(effects.length)} terms`,
        table(`${study} ${own.set}, all terms`, termColumns, effects),
      ),
    groups.length > 0 && [
      element("h3", {}, "Groups"),
      table(`${study} ${own.set} groups`, groupColumns, groups),
    ],
    element("h3", {}, "To edit this concept, add to the end of config.yaml"),
    copyable(section("edit", own.config)),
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
    element("div", { class: "map alone" }, element("div", {}, map.canvas, map.tip), map.legend),
    table(`${study} screen`, columns, data.ranked, { shown: 15 }),
  ];
}
