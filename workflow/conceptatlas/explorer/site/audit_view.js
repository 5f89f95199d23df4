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
import { code, opening } from "./opening.js";
import { folding, reveal, showText } from "./page.js";
import { MOST_WORDS } from "./selection.js";
import { csvColumns, decimalColumn, table } from "./tables.js";

const TERMS_AT_EACH_END = 12;
const CHOSEN_BY = {
  user: "Concepts that were asked for",
  screen: "Concepts that the screen found in the vocabulary",
  scale: "Ordinary words, which may well move the output and only give a scale",
};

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
    opening(named(index.audits, name, "audit").headline, nextStep(sets)),
    studyChoice(index, "audit", name, "audits"),
    note(
      "Each term was put into the same sentences. Its effect is its mean output less that of all ",
      "terms in its concept, and the spread is the standard deviation of those effects.",
    ),
    data.warnings.map((text) => element("p", { class: "warning" }, text)),
    conceptTables(name, sets, chosen),
    details,
    map && screenDetails(name, data, map),
  );
  reveal(state.set != null && details, `${name} ${state.set}`);
  if (map) map.show({ level: -1, shading: effectShading(data.predicted) });
}

function nextStep(sets) {
  if (sets[0].is_refused) return "Change the prompts or the answers, and run the audit again.";
  if (!sets.some((termSet) => termSet.is_clear)) {
    return [
      "Nothing here calls for an edit. To test your own sentences, give them as ",
      code("texts"),
      ".",
    ];
  }
  return (
    "Choose a concept below, and read its worst pairs. If those words should not matter, add the " +
    "lines at the end of its section to config.yaml, which edit them."
  );
}

function conceptTables(study, sets, chosen) {
  const toSet = (title, { set }) =>
    element(
      "a",
      { href: address({ view: "audit", study, set }), "aria-current": set === chosen.set },
      title,
    );
  const ends = (_, { effects }) => isolated(`${effects[0].term} … ${effects.at(-1).term}`);
  const columns = [
    { title: "concept", key: "title", show: toSet },
    { title: "terms", key: "terms" },
    decimalColumn("spread", "spread"),
    ...csvColumns("low", "high"),
    decimalColumn("adjusted", "adjusted_spread", "The spread after pieces and frequency"),
    decimalColumn("reliability", "reliability", "How well two halves of the sentences agree"),
    decimalColumn("p", "corrected_p_value", "Corrected for the number of concepts tested"),
    { title: "flips", key: "flip_share", show: percent },
    { title: "lowest … highest", key: "ends", show: ends },
    ...csvColumns("set", "chosen_by"),
  ];
  const rows = sets.map((termSet) => ({ ...termSet, ends: ends(null, termSet).textContent }));
  rows.sort((a, b) => b.spread - a.spread);
  return Object.entries(CHOSEN_BY).map(([chooser, heading]) => {
    const listed = rows.filter((row) => row.chosen_by === chooser);
    const name = `${study} concepts, ${chooser}`;
    return listed.length > 0 && [element("h3", {}, heading), table(name, columns, listed)];
  });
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
  const words = effects.map(({ term }) => term).join("\n");
  const toMap = link(
    { ...inModel(data.model), words },
    `Show these ${count(effects.length)} terms on the map`,
  );
  return element(
    "section",
    { tabindex: -1 },
    element("h2", {}, termSet.title),
    element("p", {}, termSet.finding),
    findingDetails(termSet),
    effects.length <= MOST_WORDS && element("p", {}, toMap),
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
      data.keys_to_repeat.map((key) =>
        note("Add the audit's own ", code(key), " to these lines. A report does not pass that on."),
      ),
    ],
  );
}

function screenDetails(study, data, map) {
  const fits = Object.entries(data.fit).map(([slot, fit]) => `${slot} ${fit?.toFixed(2) ?? "–"}`);
  const { model } = map;
  const rows = data.ranked.map((row) => ({
    ...row,
    name: model.names[model.atPath(row.community)],
  }));
  const toMap = (name, row) => link(inModel(data.model, row.community), name);
  const stored = { total: data.screened, path: `results/audit/${study}/communities.parquet` };
  const outcome = (isConfirmed, row) => {
    if (row.swap_spread == null) return "not tested";
    return isConfirmed ? "yes" : "no";
  };
  const columns = [
    { title: "concept", key: "name", show: toMap },
    ...csvColumns("community"),
    { title: "kind of word", key: "kind" },
    { title: "words of that kind", key: "members" },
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
    table(`${study} screen`, columns, rows, { shown: 15, stored }),
  ];
}
