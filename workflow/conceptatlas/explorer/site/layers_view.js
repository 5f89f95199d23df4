// A layer study: its concepts against known tags, and what becomes of the input communities.
import { chartHolder, drawChart } from "./charts.js";
import { choice, count, element, go, link, named, note, studyChoice } from "./elements.js";
import { conceptLink, conceptPart, wordsOf } from "./layer_concepts.js";
import { loadData } from "./loading.js";
import { code, forEvidence, opening } from "./opening.js";
import { showText } from "./page.js";
import { csvColumns, decimalColumn, plainColumns, table } from "./tables.js";

export async function layersView(index, state, isCurrent) {
  const { name, headline } = named(index.layers, state.study, "layer study");
  const data = await loadData("layers", name, "study");
  if (!isCurrent()) return;
  const layer = data.layers.find((at) => String(at) === state.layer) ?? data.layers.at(-1);
  const pick = (title, key, values, chosen, titleOf = (at) => at) =>
    choice(
      title,
      values.map((at) => [at, titleOf(at)]),
      chosen,
      // Each layer numbers its own concepts, so the open one does not exist in another layer.
      (value) => go({ ...state, ...(key === "layer" && { concept: null }), [key]: value }),
    );
  const tagset = Object.hasOwn(data.tagsets, state.tagset) ? state.tagset : "any";
  const about = { demonstration: Boolean(data.notice) };
  const parts = [tagPart, conceptPart, communityPart, labelPart].map((part) =>
    part({ name, data, state, layer, tagset, pick, about }),
  );
  showText(
    element("h1", {}, `The layers of ${name}`),
    opening(
      headline,
      data.notice ? forEvidence("corpus") : null,
      link({ ...state, status: "unexplained" }, "List the concepts that no tag explains"),
      ", and label them with ",
      code("conceptatlas annotate"),
      ".",
    ),
    studyChoice(index, "layers", name),
    data.notice && element("p", { class: "warning" }, data.notice),
    parts.map((part) => part.content),
  );
  for (const part of parts) await part.draw?.();
}

const overLayers = (title) => ({
  legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
  xaxis: { title: { text: "layer" }, dtick: 1 },
  yaxis: { title: { text: title }, rangemode: "tozero" },
});
const lineOf = (x, y, name, color, dash) => ({ x, y, name, line: { color, dash } });

function tagPart({ name, data, state, layer, tagset, pick, about }) {
  const tagsets = Object.keys(data.tagsets);
  const holder = chartHolder("Aligned concepts in each layer");
  const rows = data.alignment.filter((row) => row.tagset === tagset);
  const curve = (key, ...style) =>
    lineOf(
      data.layers,
      rows.map((row) => row[key]),
      ...style,
    );
  const columns = [
    {
      title: "tags",
      key: "tagset",
      show: (at) => link({ ...state, tagset: at }, data.tagsets[at]),
    },
    { title: "aligned", key: "aligned" },
    { title: "shuffled", key: "shuffled" },
    { title: "of five words or more", key: "varied_aligned" },
    ...csvColumns("layer", "concepts", "varied_concepts"),
  ];
  const content = [
    element("h2", {}, "Concepts that known tags explain"),
    note(
      `Each layer's word occurrences are clustered into concepts. One aligns when ${100 * data.purity}% `,
      "of its occurrences carry the same tag. A concept of one or two words does so easily, so ",
      "those of five or more are also counted apart.",
    ),
    element(
      "div",
      { class: "tools" },
      pick("Tags", "tagset", tagsets, tagset, (at) => data.tagsets[at]),
      pick("Layer", "layer", data.layers, layer),
    ),
    element(
      "div",
      { class: "columns" },
      holder,
      table(
        `${name} layer ${layer} alignment`,
        columns,
        data.alignment.filter((row) => row.layer === layer),
        { about },
      ),
    ),
  ];
  const traces = [
    curve("aligned", "all concepts", data.palette[5]),
    curve("varied_aligned", "of five words or more", data.palette[0]),
    curve("shuffled", "shuffled", "#888888", "dash"),
  ];
  return { content, draw: () => drawChart(holder, traces, overLayers("aligned concepts")) };
}

function communityPart({ name, data, state, pick, about }) {
  const heading = element("h2", {}, "What becomes of the input communities");
  const ks = [...new Set(data.levels.map((row) => row.k))];
  if (!ks.length) return { content: [heading, note("The corpus shows too little of any.")] };
  const k = ks.find((at) => String(at) === state.k) ?? ks[(ks.length - 1) >> 1];
  const communities = data.communities.filter((row) => row.k === k);
  const chosen = communities.find((row) => row.community === state.community) ?? communities[0];
  const level = data.levels.filter((row) => row.k === k && row.edit == null);
  const holder = chartHolder("How far the community stays together");
  const { "": unedited, ...edited } = chosen.curves;
  const steps = data.layers.map((layer, at) => ({
    layer,
    ...Object.fromEntries(Object.entries(unedited).map(([key, values]) => [key, values[at]])),
    ...Object.fromEntries(
      Object.values(edited).map((curves, n) => [`edit ${n}`, curves.together[at]]),
    ),
    words: wordsOf(data, layer, unedited.main_concept[at])
      .map(([word]) => word)
      .join(" "),
  }));
  const stepColumns = [
    { title: "layer", key: "layer" },
    decimalColumn("together", "together"),
    ...Object.keys(edited).map((edit, n) => decimalColumn(`after ${edit}`, `edit ${n}`)),
    {
      title: "parts",
      key: "parts",
      show: (at) => at.toFixed(1),
      hint: "Its effective number of concepts",
    },
    decimalColumn("own share", "own_share", "How much of those concepts it fills"),
    { title: "fate", key: "fate" },
    {
      title: "its main concept",
      key: "words",
      show: (_, row) => conceptLink(data, state, row.layer, row.main_concept),
    },
  ];
  const byPath = new Map(communities.map((row) => [row.community, row]));
  const titleOf = (path) => `${byPath.get(path).name}${byPath.get(path).edited ? " (edited)" : ""}`;
  const content = [
    heading,
    note(
      "“Together” is the share of pairs of a community's occurrences, of different tokens, that lie ",
      "in one concept. Above one half it is together, or merged if those concepts are mostly ",
      "other words. Below, it is split if it fills concepts of its own, and else scattered.",
    ),
    element(
      "div",
      { class: "tools" },
      pick("Level k", "k", ks, k),
      pick("Community", "community", [...byPath.keys()], chosen.community, titleOf),
      link({ view: "model", model: data.model, community: chosen.community }, "Open it on the map"),
    ),
    note(`The corpus has ${chosen.tokens} of its tokens, ${count(chosen.occurrences)} times.`),
    holder,
    table(`${name} community ${chosen.community}`, stepColumns, steps, { about }),
  ];
  const of = (key) => level.map((row) => row[key]);
  const traces = [
    lineOf(data.layers, unedited.together, "this community", data.palette[5]),
    ...Object.values(edited).map((curves, n) =>
      lineOf(data.layers, curves.together, `after edit ${n + 1}`, data.palette[n % 5]),
    ),
    lineOf(data.layers, of("mean_together"), "mean of its level", "#888888", "dot"),
    lineOf(data.layers, of("chance"), "chance", "#888888", "dash"),
  ];
  return { content, draw: () => drawChart(holder, traces, overLayers("together")) };
}

function labelPart({ name, data, about }) {
  const neuronColumns = [
    ...plainColumns("concept", "seed", "neurons", "all_neurons"),
    decimalColumn("accuracy", "accuracy"),
    decimalColumn("with all", "accuracy_all"),
    decimalColumn("with as many at random", "accuracy_random"),
    decimalColumn("control task", "control", "A random half of the words, with as many neurons"),
  ];
  const extensionColumns = [
    ...plainColumns("layer", "subset", "held_out", "accepted"),
    ...plainColumns("precision", "label_precision", "coverage").map((at) =>
      decimalColumn(at.title, at.key),
    ),
  ];
  const content = [
    data.neurons.length > 0 && [
      element("h2", {}, "Neurons"),
      note("The fewest neurons that tell a concept from other words about as well as all do."),
      table(`${name} neurons`, neuronColumns, data.neurons, { about }),
    ],
    data.extension.length > 0 && [
      element("h2", {}, "Labels on new text"),
      note("How well the labelled concepts are recognised in sentences held out from training."),
      table(`${name} extension`, extensionColumns, data.extension, { about }),
    ],
  ];
  return { content };
}
