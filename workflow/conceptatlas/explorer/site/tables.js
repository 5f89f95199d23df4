// Tables that can be downloaded as CSV.
"use strict";

const ROWS_AT_FIRST = 50;

/**
 * A column has a `title` and the `key` of its value. `show` turns the value and its row into what
 * the page shows, and `hint` explains the title. A column can be `csvOnly` or `pageOnly`.
 */
function table(name, allColumns, rows, shown = ROWS_AT_FIRST) {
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
    csvButton(name, inCsv, () => rows),
  );
}

function csvButton(name, columns, getRows) {
  function download() {
    const rows = getRows().map((row) => columns.map(({ key }) => row[key]));
    const lines = [columns.map(({ title }) => title), ...rows].map((row) =>
      row.map(csvCell).join(),
    );
    // Without the byte order mark, Excel garbles all but ASCII.
    const file = new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" });
    const anchor = element("a", { href: URL.createObjectURL(file), download: `${name}.csv` });
    anchor.click();
    setTimeout(() => URL.revokeObjectURL(anchor.href), 60000);
  }
  return button("CSV", download, { class: "small", "aria-label": `Download ${name} as CSV` });
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^\s*[=+\-@]|^[\t\r\n]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

const csvColumns = (...keys) => keys.map((key) => ({ title: key, key, csvOnly: true }));
const decimalColumn = (title, key, hint) => ({ title, key, hint, show: decimal });
const PRECISION = decimalColumn("precision", "precision", "The share of members with the label");
const BASE_RATE = decimalColumn("base rate", "base_rate", "The share of all tokens with the label");
const Q_VALUE = {
  title: "q",
  key: "q_value",
  hint: "The p-value, corrected for all the communities and labels that were tried",
  show: (value) => (value < 1e-300 ? "<1e-300" : decimal(value)),
};
