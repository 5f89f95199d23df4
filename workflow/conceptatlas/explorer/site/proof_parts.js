// What the explorer's view of an edit and the edit's own page both show.
import { counted, element, isolated, note, percent } from "./elements.js";
import { csvColumns, decimalColumn, plainColumns, table } from "./tables.js";

const RATES = ["false positives", "recall"];
const AUCS = ["subgroup AUC", "BPSN AUC", "BNSP AUC"];
const SOURCES = { texts: "your labelled texts", templates: "the templates that no fit saw" };

export function measureTable(name, rows, options) {
  // The page shows each change with its unit, and the file has the stored numbers.
  const columns = [
    ...Object.keys(rows[0].shown).map((title) => ({
      title,
      show: (_, row) => isolated(row.shown[title]),
      pageOnly: true,
    })),
    ...csvColumns(...Object.keys(rows[0]).filter((key) => key !== "shown")),
  ];
  return element("div", { class: "measures" }, table(name, columns, rows, options));
}

/** A table for each source of labelled sentences. The groups that were worst off come first. */
export function groupTables(name, { groups, label }) {
  return Object.entries(SOURCES).map(([source, title]) => {
    const stored = groups.filter((row) => row.source === source);
    if (stored.length === 0) return null;
    const lines = new Map();
    for (const row of stored) {
      const key = JSON.stringify([row.facet, row.group]);
      if (!lines.has(key)) lines.set(key, { facet: row.facet, group: row.group });
      lines.get(key)[row.metric] = row;
    }
    const wronglyFlagged = ({ [RATES[0]]: rate }) => (rate ? rate.before_low : -1);
    const rows = [...lines.values()].sort((a, b) => wronglyFlagged(b) - wronglyFlagged(a));
    const columns = [
      { title: "group", key: "group", pageOnly: true },
      ...[...RATES, ...AUCS].map((key) => ({ title: key, key, show: beforeAndAfter, pageOnly: true })),
      ...csvColumns(...Object.keys(stored[0])),
    ];
    return [
      element("h2", {}, `Each group, in ${title}`),
      note(
        `False positives are wrongly called ${label}, and recall is the share rightly called so. `,
        "An AUC is 1 if a threshold can part the two kinds of text: within the group (subgroup), ",
        "its texts without the label from the others' with it (BPSN), or the reverse (BNSP). ",
        "Below each pair is the 95% interval of the change.",
      ),
      table(`${name} groups in ${source}`, columns, rows, { shown: 12, csvRows: stored }),
    ];
  });
}

function beforeAndAfter(row) {
  if (!row) return "–";
  const shown = (value) => (RATES.includes(row.metric) ? percent(value) : value.toFixed(2));
  const interval = row.low == null ? "" : `${shown(row.low)} to ${shown(row.high)}`;
  return [`${shown(row.before)} → ${shown(row.after)}`, element("small", {}, interval)];
}

export function strengthSection(name, data) {
  if (data.curve.length === 0) return null;
  const columns = [
    { title: "strength", key: "strength", show: String },
    { title: "cut", key: "cut", show: percent },
    decimalColumn("cost", "cost", "The worst loss as a multiple of its limit"),
    { title: "worst loss", key: "worst" },
    { title: "no clear loss", key: "passes", show: (passes) => (passes ? "yes" : "no") },
  ];
  return [
    element("h2", {}, `The strength: ${data.strength}`),
    note(
      "It was chosen on a part of the fitting sentences, as the strongest that kept everything ",
      "there. A loss that chance can explain did not count. The proof used other sentences.",
    ),
    curveChart(data),
    table(`${name} strengths`, columns, data.curve),
  ];
}

function curveChart({ curve, goal, strength }) {
  const shape = (tag, attributes, ...content) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    node.append(...content);
    return node;
  };
  const widest = 1.15 * Math.max(1, ...curve.map((point) => point.cost));
  const lowest = Math.min(0, ...curve.map((point) => point.cut));
  const x = (cost) => 50 + (370 * cost) / widest;
  const y = (cut) => 170 - (150 * (cut - lowest)) / (1 - lowest);
  const text = (left, top, words, anchor = "middle") =>
    shape("text", { x: left, y: top, "text-anchor": anchor }, words);
  const points = curve.map((point) => `${x(point.cost)},${y(point.cut)}`).join(" ");
  return shape(
    "svg",
    { class: "curve", viewBox: "0 0 440 210", role: "img", "aria-label": "The table below" },
    shape("rect", { x: x(0), y: y(1), width: x(1) - x(0), height: y(lowest) - y(1) }),
    shape("polyline", { points }),
    ...curve.flatMap((point) => [
      shape("circle", { cx: x(point.cost), cy: y(point.cut), r: point.strength === strength ? 6 : 3 }),
      text(x(point.cost) + 9, y(point.cut) + 4, point.strength, "start"),
    ]),
    ...[0, 0.5, 1].map((cut) => text(44, y(cut) + 4, percent(cut), "end")),
    text(x(0), 184, "0"),
    text(x(1), 184, "the limit"),
    text(x(0), 12, `cut in the ${goal}`, "start"),
    text(235, 204, "largest cost"),
  );
}

export function tokenSection(name, { tokens }) {
  const columns = [
    ...plainColumns("term", "token"),
    { title: "new", key: "is_new", show: (isNew) => (isNew ? "yes" : "") },
    { title: "also in", key: "touches" },
  ];
  return [
    element("h2", {}, `The ${counted(tokens.length, "edited token")}`),
    table(`${name} tokens`, columns, tokens, { shown: 10 }),
  ];
}

export const EFFECT_COLUMNS = [
  ...plainColumns("term"),
  ...["before", "after"].map((key) => decimalColumn(key, key)),
];
