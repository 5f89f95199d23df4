// How far models agree: the heatmap of all pairs, and one pair's concepts and neighbours.
import { chartHolder, drawChart } from "./charts.js";
import { tokenLink } from "./details.js";
import { choice, count, counted, decimal, element, go, isolated, link, note } from "./elements.js";
import { matchingTable } from "./health_view.js";
import { loadData } from "./loading.js";
import { tokenMatches } from "./lookup.js";
import { loadModel } from "./model.js";
import { code, opening } from "./opening.js";
import { showText } from "./page.js";
import { searchBox } from "./search_box.js";
import { csvColumns, decimalColumn, table } from "./tables.js";

function chosenK(index, state) {
  return index.ks.includes(Number(state.k)) ? Number(state.k) : index.ks.at(-1);
}

export const inPair = (row) => ({ view: "pair", a: row.model_a, b: row.model_b, k: row.k });

/** Return the pairs that have a score, the most alike first. */
export function rankedPairs(index, k) {
  const scored = index.alignment.filter((row) => row.k === k && row.alignment != null);
  return scored.sort((a, b) => b.alignment - a.alignment);
}

const kChoice = (index, state) =>
  choice(
    "Neighbours compared",
    index.ks.map((k) => [k, k]),
    chosenK(index, state),
    (k) => go({ ...state, k }),
  );

export async function alignmentView(index, state) {
  const k = chosenK(index, state);
  const rows = index.alignment.filter((row) => row.k === k);
  const heading = element("h1", {}, "How far the models agree");
  if (!rows.length) {
    const addOne = ["Add a second one under ", code("models"), " in config.yaml."];
    return showText(heading, opening("This run has only one model.", addOne));
  }
  const [closest = rows[0]] = rankedPairs(index, k);
  const columns = [
    { title: "model", key: "model_a" },
    { title: "other model", key: "model_b" },
    {
      title: "alignment",
      key: "alignment",
      show: (value, row) => link(inPair(row), value == null ? "no score" : decimal(value)),
    },
    decimalColumn("low", "low", "Of the 95% interval over tokens"),
    decimalColumn("high", "high"),
    decimalColumn("across case", "caseless_alignment", "Where only one model has capitals"),
    ...index.measures.slice(1).map(([name, meaning]) => decimalColumn(name, name, meaning)),
    decimalColumn("chance", "chance", "The score of unrelated models"),
    { title: "shared tokens", key: "shared_tokens" },
  ];
  const side = Math.min(1000, 260 + 70 * index.models.length);
  const holder = chartHolder(`Alignment at k = ${k}`, side - 80);
  holder.style.maxWidth = `${side + 180}px`;
  showText(
    heading,
    opening(
      [rows.length > 1 && !closest.note && "No pair agrees more than this one: ", closest.finding],
      "Click a cell or a score to see the concepts on which two models differ.",
    ),
    note(
      "Alignment is the share of a token's nearest neighbours that two models have in common, ",
      "among the tokens that both have.",
    ),
    kChoice(index, state),
    holder,
    table("alignment", columns, rows, { about: { k } }),
  );
  const names = index.models.map(({ name }) => name);
  const pairOf = (a, b) =>
    rows.find((row) => a !== b && [a, b].includes(row.model_a) && [a, b].includes(row.model_b));
  const z = names.map((a) => names.map((b) => pairOf(a, b)?.alignment ?? null));
  const trace = { type: "heatmap", x: names, y: names, z, zmin: 0, zmax: 1, colorscale: "Viridis" };
  const marks = { xgap: 2, ygap: 2, hoverongaps: false, texttemplate: "%{z:.2f}" };
  const hovertemplate = "%{y} and %{x}: %{z:.3f}<extra></extra>";
  const axis = { type: "category", showgrid: false, fixedrange: true };
  const chart = await drawChart(holder, [{ ...trace, ...marks, hovertemplate }], {
    xaxis: axis,
    yaxis: { ...axis, autorange: "reversed" },
  });
  chart?.on("plotly_click", ({ points: [{ x, y }] }) => pairOf(x, y) && go(inPair(pairOf(x, y))));
}

export async function pairView(index, state, isCurrent) {
  const k = chosenK(index, state);
  const isOurs = (row) => row.model_a === state.a && row.model_b === state.b;
  const score = index.alignment.find((row) => isOurs(row) && row.k === k);
  if (!score) throw new Error(`This report has no pair of “${state.a}” and “${state.b}”.`);
  const heading = [
    link({ view: "alignment", k }, "← All pairs"),
    element("h1", {}, `${state.a} and ${state.b}`),
  ];
  if (score.note) {
    const next = "Compare fewer neighbours, or choose two models that share more tokens.";
    return showText(heading, opening(score.finding, next), kChoice(index, state));
  }
  const [pair, ...models] = await Promise.all([
    loadData("pairs", state.a, state.b, "pair"),
    loadModel(state.a),
    loadModel(state.b),
  ]);
  const { percent, concepts } = pair.byK[k];
  const isShared = (row) => percent[row] !== pair.unshared;
  const search = searchBox("Find a word that both have", (query) =>
    tokenMatches(
      models[0],
      query,
      (row) => ({
        text: models[0].shown(row),
        detail: `${percent[row]}% of its neighbours agree`,
        state: { ...state, token: models[0].ids[row] },
      }),
      { isWanted: isShared, acrossCase: pair.isCaseless },
    ),
  );
  const word = state.token != null && (await sideBySide(models, state, pair, k));
  if (!isCurrent()) return;
  showText(
    heading,
    opening(
      score.finding,
      "Search for a word to see its neighbours in both models, or open a concept on which they ",
      "agree least.",
    ),
    note(
      `They have ${counted(score.shared_tokens, "token")} in common.`,
      pair.isCaseless &&
        " Only one of the two has capitals, so the rest of this page ignores capitals, which " +
          `gives ${counted(score.caseless_tokens, "shared word")}.`,
    ),
    kChoice(index, state),
    element("h2", {}, "A word's neighbours"),
    search,
    word,
    conceptLists(models, concepts, state, k, pair.fewestShared),
    matchingTable(`${state.a} ${state.b}`, index.matching.filter(isOurs), state.a, state.b),
  );
}

function conceptLists(models, concepts, state, neighbours, fewestShared) {
  const side = Number(state.side === "b");
  const levels = concepts[side];
  const level =
    levels.find(({ k }) => k === Number(state.level)) ??
    levels.find(({ ranked }) => ranked >= 50) ??
    levels[0];
  const toModel = (row) => ({ view: "model", model: models[side].name, community: row.community });
  const columns = [
    { title: "concept", key: "name", show: (name, row) => link(toModel(row), name) },
    decimalColumn("alignment", "alignment", "The mean over its shared tokens"),
    { title: "scored", key: "shared", hint: "How many of its tokens both models have" },
    { title: "of", key: "size" },
    { title: "such as", key: "examples" },
    ...csvColumns("community"),
  ];
  const list = (end) => {
    const name = `${state.a} ${state.b} agree ${end}`;
    return element(
      "div",
      {},
      element("h3", {}, `They agree ${end} on`),
      table(name, columns, level[end], {
        about: { neighbours, "communities of": models[side].name, level: level.k },
      }),
    );
  };
  const sides = models.map((model, at) => ["ab"[at], model.name]);
  return [
    element("h2", {}, "Concepts"),
    element(
      "div",
      { class: "tools" },
      choice("Communities of", sides, "ab"[side], (side) => go({ ...state, side })),
      choice(
        "at level",
        levels.map(({ k }) => [k, `k = ${k}`]),
        level.k,
        (level) => go({ ...state, level }),
      ),
    ),
    note(
      `The ends of a ranking of the ${count(level.ranked)} that have at least ${fewestShared} shared tokens.`,
    ),
    element("div", { class: "columns" }, list("most"), list("least")),
  ];
}

/** Return the other model's tokens that count as the same word as `row` of the model on `side`. */
export function counterparts(models, { twins, isCaseless }, side, row) {
  const twin = side ? twins.indexOf(row) : twins[row];
  const found = twin < 0 ? [] : [twin];
  if (!isCaseless) return found;
  // Only one spelling of each word has a twin, though all of them count.
  const [model, other] = [models[side], models[1 - side]];
  const word = model.texts[row].toLowerCase();
  const alike = other.lookup.alike((model.starts[row] ? "" : "##") + word);
  return [...found, ...alike.filter((at) => other.texts[at].toLowerCase() === word)];
}

async function sideBySide(models, state, pair, k) {
  const [{ twins }, { percent }] = [pair, pair.byK[k]];
  const row = models[0].row(state.token);
  const rows = [row, twins[row] ?? -1];
  if (rows[1] < 0) return note(`${state.b} does not have this token.`);
  const lists = await Promise.all(models.map((model, side) => model.nearest(rows[side])));
  const columns = models.map((model, side) => {
    const other = models[1 - side];
    const described = lists[side].map(({ row, similarity }) => {
      const same = counterparts(models, pair, side, row);
      const isCommon = lists[1 - side].some((at) => same.includes(at.row));
      const remark = isCommon ? "✓ in both lists" : same.length ? "" : `not in ${other.name}`;
      return { row, token: model.shown(row), similarity, remark };
    });
    const shown = [
      { title: "neighbour", key: "token", show: (_, at) => tokenLink(model, at.row) },
      { title: "cosine", key: "similarity", show: (value) => value.toFixed(2) },
      { title: "remark", key: "remark" },
    ];
    const title = element("h3", {}, link(model.tokenState(rows[side]), `In ${model.name}`));
    return element(
      "div",
      {},
      title,
      table(`${model.name} neighbours`, shown, described, {
        about: { of: model.shown(rows[side]), beside: other.name },
      }),
    );
  });
  return element(
    "div",
    { id: "word" },
    element(
      "p",
      {},
      element("strong", {}, isolated(models[0].shown(row))),
      `: ${percent[row]}% of its ${k} nearest shared tokens agree. `,
      "Below are its nearest in each model's whole vocabulary.",
    ),
    element("div", { class: "columns" }, columns),
  );
}
