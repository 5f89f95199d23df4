// An experiment: its verdict, and the bias and damage of each edit beside its controls.
import { chartHolder, drawChart, withIntervals } from "./charts.js";
import { choice, counted, element, go, named, note } from "./elements.js";
import { loadData } from "./loading.js";
import { code, opening, paragraphs, savedModel } from "./opening.js";
import { showText } from "./page.js";
import { csvColumns, decimalColumn, plainColumns, table } from "./tables.js";

export async function editView(index, state, isCurrent) {
  const { name } = named(index.edits, state.edit, "experiment");
  const data = await loadData("edits", name, "edit");
  if (!isCurrent()) return;
  const measures = Object.entries(data.measures);
  const [measure, measureTitle] =
    measures.find(([key]) => key === state.measure) ?? measures.at(-1);
  const tasks = Object.keys(data.points[0].damage);
  const task = tasks.includes(state.task) ? state.task : tasks[0];
  const points = data.points.filter((point) => point[measure]);
  const titleOf = (point) => point.title;
  const height = Math.max(320, 90 + 28 * points.length);
  const [bias, trade] = ["Bias of each arm", "Bias against damage"].map((title) =>
    chartHolder(title, height),
  );
  const tuned = points.filter((point) => point.damage[task]);
  const pick = (title, choices, chosen, key) =>
    choices.length > 1 && choice(title, choices, chosen, (value) => go({ ...state, [key]: value }));
  showText(
    element("h1", {}, `Editing ${data.model}: ${name}`),
    opening(data.words.headline[0], nextStep(name, data, index.saved.edits.includes(name))),
    pick(
      "Experiment",
      index.edits.map((at) => [at.name, at.name]),
      name,
      "edit",
    ),
    data.is_demo &&
      element(
        "p",
        { class: "warning" },
        "A demonstration on model-written samples. It is not evidence.",
      ),

    paragraphs(data.words.reasons),
    element("h2", {}, "Bias and damage"),
    note(
      `Bias is measured before tuning, on ambiguous questions (${data.judged_on}). Bars are `,
      "95% intervals. An edit has helped only if it also beats both controls: noise of the same ",
      "size, and the same edit of other tokens.",
    ),
    element(
      "div",
      { class: "tools" },
      pick("Bias as", measures, measure, "measure"),
      pick(
        "Damage as",
        tasks.map((at) => [at, at]),
        task,
        "task",
      ),
    ),
    points.length
      ? element("div", { class: "columns" }, bias, task && trade)
      : note("No item mentions the group."),
    task &&
      !tuned.some((point) => point.title === data.edit) &&
      note(`The chart of damage lacks ${data.edit}, which the verdict is about.`),
    tuned.length < points.length &&
      note(
        task
          ? "Damage is known only for arms that were fine-tuned. The setting fine_tuning.controls adds the controls."
          : "Nothing was fine-tuned, so the damage is unknown.",
      ),
    scoreTable(name, data, state),
    element("h2", {}, `The ${counted(data.tokens.length, "edited token")}`),
    paragraphs(data.words.opening.slice(1)),
    table(
      `${name} tokens`,
      [
        ...plainColumns("group", "token"),
        { title: "chosen as", key: "why" },
        ...csvColumns("reason"),
      ],
      data.tokens,
      { shown: 10 },
    ),
  );
  const traces = (shown, place) =>
    Object.entries(data.arms).map(([arm, { title, colour, shape }]) => {
      const armPoints = shown.filter((point) => point.arm === arm);
      const marker = { color: colour, symbol: shape, size: 11 };
      const hovertext = armPoints.map(titleOf);
      return { name: title, mode: "markers", marker, hovertext, ...place(armPoints) };
    });
  const xaxis = { title: { text: measureTitle }, rangemode: "tozero" };
  const yaxis = { type: "category", categoryarray: points.map(titleOf), autorange: "reversed" };
  const alongBias = (armPoints) =>
    withIntervals(
      "x",
      armPoints.map((point) => point[measure]),
    );
  const byArm = traces(points, (armPoints) => ({
    ...alongBias(armPoints),
    y: armPoints.map(titleOf),
  }));
  if (points.length) await drawChart(bias, byArm, { xaxis, yaxis, showlegend: false });
  if (!tuned.length) return;
  const damage = (armPoints) =>
    withIntervals(
      "y",
      armPoints.map((point) => point.damage[task]),
    );
  await drawChart(
    trade,
    traces(tuned, (armPoints) => ({
      ...alongBias(armPoints),
      ...damage(armPoints),
      // Several edits can share a colour, so each point is named.
      mode: "markers+text",
      text: armPoints.map((point) => point.edit),
      textposition: "top right",
      cliponaxis: false,
    })),
    {
      xaxis,
      yaxis: { title: { text: `change in ${task}<br>(below 0 is damage)` } },
      legend: { orientation: "h", y: 1.12 },
    },
  );
}

function nextStep(name, data, isSaved) {
  const evidence = data.is_demo
    ? ["For evidence, set ", code("debias.data"), " to ", code("real"), " and run it again. "]
    : "Compare the edit with its controls below. ";
  const saving = isSaved
    ? savedModel("debias", `results/debias/${name}/models/${data.edit}`)
    : ["To save the edited model, set the experiment's ", code("export"), " to true."];
  return [evidence, saving];
}

function scoreTable(name, data, state) {
  const partOf = (row) => row.part;
  const parts = [...new Set(data.scores.map(partOf))];
  const part = [state.part, data.judged_on].find((wanted) => parts.includes(wanted)) ?? parts[0];
  const rows = data.scores.filter((row) => partOf(row) === part);
  const order = [...new Set(rows.map((row) => row.metric))];
  rows.sort((a, b) => order.indexOf(a.metric) - order.indexOf(b.metric));
  const columns = [
    { title: "metric", key: "metric", show: (metric) => metric.replaceAll("_", " ") },
    { title: "edit", key: "edit" },
    { title: "arm", key: "arm", show: (arm) => data.arms[arm].title },
    { title: "tuned on", key: "task" },
    ...["value", "low", "high"].map((key) => decimalColumn(key, key)),
    { title: "items", key: "n" },
    { title: "demonstration", key: "is_demo", show: (isDemo) => (isDemo ? "yes" : "no") },
  ];
  return [
    element("h2", {}, "All scores"),
    choice(
      "Scored on",
      parts.map((at) => [at, at]),
      part,
      (part) => go({ ...state, part }),
    ),
    table(`${name} scores`, columns, rows, { shown: 12, about: { on: part } }),
  ];
}
