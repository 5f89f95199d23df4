// Colouring a map by a column, which has a number for each token, or NaN.
import { swatch } from "./elements.js";
import { loadData } from "./loading.js";

// ColorBrewer's PuOr, where orange lowers the output, and viridis less its ends.
const DIVERGING = [
  "#b35806",
  "#e08214",
  "#fdb863",
  "#fee0b6",
  "#a9a9a9",
  "#d8daeb",
  "#b2abd2",
  "#8073ac",
  "#542788",
];
const RISING = ["#5b3a94", "#3b528b", "#21918c", "#5ec962", "#e3c000"];
const STEPS_EACH_SIDE = 4;

export const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(2)}`;
const brief = (value) => String(Number(value.toPrecision(2)));

function quantile(values, share) {
  const sorted = Float32Array.from(values)
    .filter((value) => !Number.isNaN(value))
    .sort();
  return sorted[Math.floor(share * (sorted.length - 1))] ?? 0;
}

/** `withoutValue` says what it means that a token has no value, and so is grey. */
function shadingOf(values, bounds, colours, legend, withoutValue) {
  const shade = (value) =>
    Number.isNaN(value) ? 0 : 1 + bounds.findLastIndex((at) => value > at) + 1;
  return { values, shades: Uint8Array.from(values, shade), colours, legend, withoutValue };
}

/** Each step is twice as far from zero as the one before, so that small effects show too. */
export function effectShading(values) {
  const largest = quantile(values.map(Math.abs), 0.95);
  const steps = Array.from({ length: STEPS_EACH_SIDE }, (_, step) => largest / 2 ** step);
  const sample = (at) => swatch(DIVERGING.at(at));
  const legend = [
    [sample(0), `${signed(-largest)} or lower. `, sample(4), "Near zero. "],
    [sample(-1), `${signed(largest)} or higher. `],
    "These are the gradient's predictions, within each kind of word. ",
  ];
  const bounds = [...steps.map((step) => -step), ...steps.toReversed()];
  return shadingOf(values, bounds, DIVERGING, legend, "Not predicted, as for a piece of a word.");
}

function risingShading(values, meaning, bounds) {
  bounds ??= [...new Set([0.2, 0.5, 0.8, 0.95].map((share) => quantile(values, share)))];
  const titles = [...bounds.map((at) => `up to ${brief(at)}. `), "more. "];
  const colours = [...RISING.slice(0, bounds.length), RISING.at(-1)];
  const keys = titles.map((title, at) => [swatch(colours[at]), title]);
  return shadingOf(values, bounds, colours, [keys, `${meaning} `], "No value.");
}

/** Add the map's colouring to the records of some tokens, each for its community at `depthOf(row)`. */
export async function withColouring(colouring, rows, depthOf, described) {
  if (!colouring) return rows.map(described);
  const depths = [...new Set(rows.map(depthOf))];
  const loaded = await Promise.all(depths.map((depth) => colouring.load(depth)));
  const valueOf = (row) => loaded[depths.indexOf(depthOf(row))].values[row];
  return rows.map((row) => ({
    ...described(row),
    [colouring.title]: Number(valueOf(row).toPrecision(5)),
  }));
}

/** Return what a model's map can be coloured by. Each has a `name`, a `title` and `load(depth)`.
 * A shading that holds for one level alone has that level's `depth`. */
export function colourings(index, model) {
  const loadColumns = () => loadData("models", model.name, "columns");
  const perRow = (valueOf) => Float32Array.from(model.ids, (_, row) => valueOf(row));
  const byId = async (file) => {
    const { ids, values } = await loadData("columns", file);
    const valueOf = new Map(Array.from(ids, (id, at) => [id, values[at]]));
    return (otherwise) => perRow((row) => valueOf.get(model.ids[row]) ?? otherwise);
  };
  const shares = [0.25, 0.5, 0.7, 0.85];
  const k = index.ks.at(-1);
  const pairs = index.alignment.filter(
    (row) => row.k === k && !row.note && [row.model_a, row.model_b].includes(model.name),
  );
  const entry = (name, title, load) => ({ name, title, load });
  return [
    entry("stability", "stability", async (depth) => {
      const { stability } = await loadColumns();
      const meaning = `How well other seeds find a token's community at k = ${model.ks[depth]}.`;
      const values = perRow((row) => stability[model.levels[depth][row]]);
      return { ...risingShading(values, meaning, shares), depth };
    }),
    entry("confidence", "confidence", async (depth) => {
      const meaning = `How often a token stays with its community at k = ${model.ks[depth]}.`;
      return { ...risingShading((await model.level(depth)).confidence, meaning, shares), depth };
    }),
    entry("length", "row length", async () =>
      risingShading((await loadColumns()).lengths, "The length of a token's row."),
    ),
    ...index.columns
      .filter((column) => column.model === model.name)
      .map(({ file, title, kind }) =>
        entry(title, title, async () => {
          const valuesOr = await byId(file);
          if (kind === "movement")
            return risingShading(
              valuesOr(NaN),
              "How far training moved it, in typical lengths of a row.",
            );
          const colours = ["#e69f00", "#d1001c"];
          const legend = [swatch(colours[0]), "A suspect. ", swatch(colours[1]), "Broken. "];
          return shadingOf(valuesOr(NaN), [0.5], colours, legend, "Sound.");
        }),
      ),
    ...index.audits
      .filter((audit) => audit.model === model.name && audit.screened)
      .map(({ name }) =>
        entry(`effect ${name}`, `effect in the audit ${name}`, async () =>
          effectShading((await loadData("audits", name, "audit")).predicted),
        ),
      ),
    ...pairs.map(({ model_a: a, model_b: b }) => {
      const title = `agreement with ${a === model.name ? b : a}`;
      return entry(title, title, async () => {
        const { byK, twins, unshared } = await loadData("pairs", a, b, "pair");
        const values = perRow(() => NaN);
        byK[k].percent.forEach((score, row) => {
          if (score !== unshared) values[a === model.name ? row : twins[row]] = score / 100;
        });
        return risingShading(values, `The share of its ${k} nearest that both models have.`);
      });
    }),
  ];
}
