// What the explorer's Audit view and an audit's own page both show of one set of terms.
import { decimal, element, note, percent } from "./elements.js";
import { csvColumns, decimalColumn, table } from "./tables.js";

/** Return the lowest and the highest terms, or all of them if they are few. */
export const bothEnds = (effects, each) =>
  effects.length > 2 * each ? [...effects.slice(0, each), ...effects.slice(-each)] : effects;

/** The finding after its first sentence: a real pair of inputs, and the groups' shares. */
export const findingDetails = (termSet) =>
  termSet.lines.slice(1).map((line) => element("p", {}, line));

export function worstPairs(name, termSet) {
  if (termSet.pairs.length === 0) return null;
  const rows = termSet.pairs.flatMap((pair, at) => pair.map((row) => ({ ...row, pair: at + 1 })));
  const columns = [
    { title: "pair", key: "pair" },
    { title: "input", key: "text" },
    { title: "result", key: "label", csvOnly: !rows[0].label },
    decimalColumn("score", "output", termSet.output),
  ];
  return [
    element("h3", {}, "The worst pairs"),
    note("Each pair differs only in the term. These are the widest gaps, and not the usual ones."),
    element("div", { class: "pairs" }, table(`${name} pairs`, columns, rows)),
  ];
}

/** A column for the share of a label or of first places, if these rows have one. */
export function shareColumns(rows, termSet) {
  if (rows.every((row) => row.share == null)) return [];
  return [{ title: termSet.share_name, key: "share", show: percent }];
}

export function groupTable(name, termSet, moreColumns = []) {
  const { groups } = termSet;
  const columns = [
    { title: "grouped by", key: "facet" },
    ...["group", "terms"].map((key) => ({ title: key, key })),
    ...shareColumns(groups, termSet),
    ...effectColumns(groups),
    ...moreColumns,
    ...csvColumns("impact_ratio", "fair_ratio", "fair_low"),
  ];
  if (groups.length === 0) return null;
  const whole = table(`${name} groups`, columns, groups, { shown: Infinity });
  return [element("h3", {}, "Groups"), whole];
}

/** The effect and its 95% interval, as numbers and as a bar about zero. */
export function effectColumns(rows) {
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
