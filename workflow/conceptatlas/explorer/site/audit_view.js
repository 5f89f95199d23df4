// An audit: its concepts by how far they move the output, one concept's terms, and the map.
import {
  bothEnds,
  effectColumns,
  findingDetails,
  groupTable,
  shareColumns,
  worstPairs,
} from "./audit_parts.js";
import { effectShading } from "./colouring.js";
import { section } from "./config_lines.js";
import {
  address,
  copyable,
  count,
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
  const sets = data.sets.map((termSet) => ({ ...termSet, name: termSet.set }));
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
    { title: "flips", key: "flip_share", show: percent },
    { title: "lowest … highest", key: "ends", show: ends },
  ];
  const rows = sets.map((termSet) => ({ ...termSet, ends: ends(null, termSet).textContent }));
  return table(`${study} concepts`, columns, rows);
}

function conceptDetails(study, data, termSet) {
  const { effects, groups } = termSet;
  const ends = bothEnds(effects, TERMS_AT_EACH_END);
  const isLong = effects.length > ends.length;
  const termColumns = [
    { title: "term", key: "term" },
    { title: "group", key: "group", csvOnly: !groups.length },
    ...shareColumns(effects, termSet),
    ...effectColumns(effects),
    { title: "pieces", key: "pieces" },
    ...csvColumns("p_value", "adjusted_effect", "flip_share"),
  ];
  const groupTest = decimalColumn("p", "p_value", "From shuffling the terms among the groups");
  return element(
    "section",
    { tabindex: -1 },
    element("h2", {}, termSet.finding),
    termSet.community &&
      element(
        "p",
        {},
        link(inModel(data.model, termSet.community), "Open this community on the map"),
      ),
    findingDetails(termSet),
    note(`Each term was tried in ${termSet.templates} texts (${termSet.origin}).`),
    worstPairs(`${study} ${termSet.set}`, termSet),
    element("h3", {}, isLong ? "The lowest and highest terms" : "Terms"),
    table(`${study} ${termSet.set}`, termColumns, ends, { csvRows: effects }),
    isLong &&
      folding(
        `All ${count(effects.length)} terms`,
        table(`${study} ${termSet.set}, all terms`, termColumns, effects),
      ),
    groupTable(`${study} ${termSet.set}`, termSet, [groupTest]),
    termSet.config && [
      element("h3", {}, "To edit this concept, add to the end of config.yaml"),
      copyable(section("edit", termSet.config)),
    ],
  );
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
