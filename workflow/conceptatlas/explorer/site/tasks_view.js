// A task study: what a model loses when concepts stand in for their tokens.
import { chartHolder, drawChart, withIntervals } from "./charts.js";
import { choice, counted, decimal, element, go, named, note, studyChoice } from "./elements.js";
import { loadData } from "./loading.js";
import { code, forEvidence, opening, paragraphs } from "./opening.js";
import { showText } from "./page.js";
import { csvColumns, decimalColumn, table } from "./tables.js";

export async function tasksView(index, state, isCurrent) {
  const { name, headline } = named(index.tasks, state.study, "task study");
  const data = await loadData("tasks", name, "study");
  if (!isCurrent()) return;
  const parts = [lossPart, benchmarkPart].map((part) => part(name, data, state));
  showText(
    element("h1", {}, `Can a concept stand in for its tokens in ${data.model}?`),
    opening(headline, nextStep(data)),
    studyChoice(index, "tasks", name),
    paragraphs(data.findings.slice(1)),
    parts.map((part) => part.content),
  );
  for (const part of parts) await part.draw?.();
}

function nextStep(data) {
  if (data.notice) return forEvidence("text");
  if (!data.scores.length) {
    return [
      "To learn whether fine-tuning makes up for the loss, list ",
      code("benchmarks"),
      " in the study.",
    ];
  }
  return "Compare the concepts with the random groups below. The gap shows what concepts preserve.";
}

function estimateColumns(title, key, low = `${key}_low`, high = `${key}_high`) {
  const show = (value, row) => [
    decimal(value),
    row[low] != null && element("small", {}, `${decimal(row[low])} to ${decimal(row[high])}`),
  ];
  return [{ title, key, show }, ...csvColumns(low, high)];
}

const armColumn = (data) => ({ title: "arm", key: "arm", show: (arm) => data.arms[arm].title });

function armTraces(data, rows, x, y, mode) {
  return Object.entries(data.arms).map(([arm, { title, colour }]) => {
    const armRows = rows.filter((row) => row.arm === arm);
    const estimates = armRows.map((row) => [row[y], row.low, row.high]);
    const style = { name: title, mode, marker: { color: colour, size: 9 } };
    return { ...style, x: armRows.map(x), ...withIntervals("y", estimates) };
  });
}

function lossPart(name, data, state) {
  if (!data.loss.length) return {};
  const output = Object.hasOwn(data.outputs, state.output) ? state.output : data.reported_output;
  const rows = data.loss.filter((row) => row.tied_output === output);
  const holder = chartHolder("Loss against the number of distinct rows");
  const columns = [
    armColumn(data),
    { title: "k", key: "k" },
    { title: "distinct rows", key: "rows" },
    ...estimateColumns("loss", "loss", "low", "high"),
    ...estimateColumns("change", "change"),
  ];
  const outputs = Object.entries(data.outputs);
  const content = [
    element("h2", {}, "Language-model loss, without any training"),
    data.notice && element("p", { class: "warning" }, data.notice),
    note(
      "At each level k, every token's row is replaced by the centroid of its community. The loss is ",
      `in nats on ${counted(rows[0].tokens, "token")}, with 95% intervals over sentences.`,
    ),
    outputs.length > 1 && choice("With the", outputs, output, (output) => go({ ...state, output })),
    holder,
    table(`${name} loss`, columns, rows, {
      about: { with: data.outputs[output], demonstration: Boolean(data.notice) },
    }),
  ];
  const layout = {
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    xaxis: { title: { text: "distinct rows" }, type: "log", dtick: 1 },
    yaxis: { title: { text: "loss" }, rangemode: "tozero" },
  };
  const traces = armTraces(data, rows, (row) => row.rows, "loss", "lines+markers");
  return { content, draw: () => drawChart(holder, traces, layout) };
}

function benchmarkPart(name, data, state) {
  const heading = element("h2", {}, "Benchmarks, after fine-tuning");
  if (!data.scores.length) {
    return { content: [heading, note("None was run. List some under the study's “benchmarks”.")] };
  }
  const metrics = [...new Set(data.scores.map((row) => row.metric))];
  const metric = metrics.includes(state.metric) ? state.metric : metrics[0];
  const rows = data.scores.filter((row) => row.metric === metric);
  const titleOf = (row) => `${row.task}${row.is_slice ? " (slice)" : ""}`;
  const holder = chartHolder("Each arm's score on each task");
  const columns = [
    { title: "task", key: "task", show: (_, row) => titleOf(row) },
    armColumn(data),
    ...estimateColumns(metric.replaceAll("_", " "), "value", "low", "high"),
    ...estimateColumns("change", "change"),
    ...estimateColumns("over the control", "over_control"),
    decimalColumn("constant answer", "constant", "The best that a model gets without reading"),
    { title: "rows before", key: "rows" },
    { title: "rows after", key: "rows_after" },
    ...csvColumns("seeds", "train", "dev", "is_slice"),
  ];
  const content = [
    heading,
    data.slice_notice && element("p", { class: "warning" }, data.slice_notice),
    note(
      data.k != null && `Communities are merged at k = ${data.k}. `,
      data.is_frozen
        ? "The embeddings stay frozen. "
        : "The embeddings are tuned too, so merged rows part again. ",
      `Intervals are 95%, over ${counted(rows[0].seeds, "seed")}. The score is the mean of a task's `,
      "official metrics, and F1 for SQuAD.",
    ),
    choice(
      "Metric",
      metrics.map((at) => [at, at.replaceAll("_", " ")]),
      metric,
      (metric) => go({ ...state, metric }),
    ),
    holder,
    table(`${name} scores`, columns, rows, { about: { metric } }),
  ];
  const layout = {
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    scattermode: "group",
    scattergap: 0.6,
    xaxis: { type: "category" },
  };
  const traces = armTraces(data, rows, titleOf, "value", "markers");
  return { content, draw: () => drawChart(holder, traces, layout) };
}
