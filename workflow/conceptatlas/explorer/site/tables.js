// Tables that can be downloaded as CSV.
import { button, count, decimal, element, fill, isolated, note, spaced } from "./elements.js";

const ROWS_AT_FIRST = 50;
const shownWhole = new Set();

/**
 * A column has a `title` and the `key` of its value. `show` turns the value and its row into what
 * the page shows, and `hint` explains the title. A column can be `csvOnly` or `pageOnly`.
 * `about` has what holds for all rows, such as the choices that led to them. `csvRows` has all the
 * rows, where the page shows only some. Where the report holds only the first rows of a stored
 * table, `stored` has that table's `total` and its `path`.
 */
export function table(name, allColumns, rows, options = {}) {
  const { about = {}, csvRows = rows, stored } = options;
  const part =
    stored?.total > rows.length && `first ${count(rows.length)} of ${count(stored.total)}`;
  let { shown = ROWS_AT_FIRST } = options;
  if (shownWhole.has(name)) shown = Infinity;
  const columns = allColumns.filter((column) => !column.csvOnly);
  const inCsv = allColumns.filter((column) => !column.pageOnly);
  const isNumber = ({ key }) => rows.some((row) => typeof row[key] === "number");
  const classes = columns.map((column) => isNumber(column) && "number");
  const cell = (row, { key, show }, at) => {
    const plain = typeof row[key] === "number" ? count(row[key]) : isolated(row[key] ?? "–");
    return element("td", { class: classes[at] }, show ? show(row[key], row) : plain);
  };
  const line = (row) =>
    element(
      "tr",
      {},
      columns.map((column, at) => cell(row, column, at)),
    );
  const headings = columns.map(({ title, hint }, at) =>
    element("th", { scope: "col", class: classes[at], title: hint }, title),
  );
  const body = element("tbody", {}, rows.slice(0, shown).map(line));
  const showAll = (event) => {
    shownWhole.add(name);
    fill(body, rows.map(line));
    event.target.nextSibling.focus();
    event.target.remove();
  };
  const content = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  return element(
    "div",
    { class: "table", "data-name": name },
    element("div", { class: "scrolls" }, content),
    rows.length > shown && button(`Show all ${count(rows.length)}`, showAll, { class: "small" }),
    csvButton(part ? `${name}, the ${part}` : name, inCsv, () => csvRows, about),
    part && note(`These are the ${part}. All are in ${stored.path}.`),
  );
}

export function saveFile(name, ...parts) {
  const anchor = element("a", { href: URL.createObjectURL(new Blob(parts)), download: name });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60000);
}

/** `about` goes into the file's name, and into columns of its own. */
export function csvButton(name, columns, getRows, about = {}) {
  async function download() {
    const rows = await getRows();
    const header = [...columns.map(({ title }) => title), ...Object.keys(about)];
    const cells = (row) => [...columns.map(({ key }) => row[key]), ...Object.values(about)];
    const lines = [header, ...rows.map(cells)].map((row) => row.map(csvCell).join());
    const choices = Object.entries(about)
      .filter(([, value]) => value != null && value !== false)
      .map(([key, value]) => (value === true ? key : `${key} ${value}`));
    // Without the byte order mark, Excel garbles all but ASCII.
    saveFile(`${[name, ...choices].join(", ")}.csv`, "\ufeff", lines.join("\n"), "\n");
  }
  return button("CSV", download, { class: "small", "aria-label": `Download ${name} as CSV` });
}

export function csvCell(value) {
  if (typeof value !== "string") return Number.isNaN(value) ? "" : (value ?? "");
  const text = /^\s*[=+\-@]|^[\t\r\n]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

export const csvColumns = (...keys) => keys.map((key) => ({ title: key, key, csvOnly: true }));
export const plainColumns = (...keys) => keys.map((key) => ({ title: spaced(key), key }));
export const decimalColumn = (title, key, hint) => ({ title, key, hint, show: decimal });
export const PRECISION = decimalColumn(
  "precision",
  "precision",
  "The share of members with the label",
);
export const BASE_RATE = decimalColumn(
  "base rate",
  "base_rate",
  "The share of all tokens with the label",
);
export const Q_VALUE = {
  title: "q",
  key: "q_value",
  hint: "The p-value, corrected for all the communities and labels that were tried",
  show: (value) => (value < 1e-300 ? "<1e-300" : decimal(value)),
};
