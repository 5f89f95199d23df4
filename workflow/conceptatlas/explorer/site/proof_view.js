// An edit of terms: its verdict, each method's cut against its cost, and the rows that changed.
import { figureImage } from "./downloads.js";
import { element, named, note, percent, studyChoice } from "./elements.js";
import { loadData } from "./loading.js";
import { code, opening, paragraphs, savedModel } from "./opening.js";
import { showText } from "./page.js";
import {
  EFFECT_COLUMNS,
  groupTables,
  measureTable,
  strengthSection,
  tokenSection,
} from "./proof_parts.js";
import { decimalColumn, table } from "./tables.js";

export async function proofView(index, state, isCurrent) {
  const { name } = named(index.proofs, state.study, "edit");
  const [data, { figures }] = await Promise.all([
    loadData("proofs", name, "proof"),
    loadData("files", "proofs", name),
  ]);
  if (!isCurrent()) return;
  const figure = (stem, alt) => figureImage(figures[stem].png, alt);
  const methods = [
    { title: "edit", key: "title" },
    { title: "cut", key: "cut", show: percent },
    { title: "low", key: "low", show: percent },
    { title: "high", key: "high", show: percent },
    decimalColumn("cost", "cost", "The worst loss as a multiple of its limit. Above 1 it fails."),
    { title: "worst loss", key: "worst" },
    { title: "verdict", key: "outcome" },
  ];
  showText(
    element("h1", {}, `Editing ${data.model}`),
    opening(data.finding, nextStep(name, index.saved.proofs.includes(name))),
    studyChoice(index, "proof", name, "proofs"),
    paragraphs(data.sentences.slice(1, -1)),
    data.remarks.map((text) => note(text)),
    element("h2", {}, "Cut against cost"),
    element("figure", {}, figure("cut_and_cost", "The table below, as a chart")),
    table(`${name} methods`, methods, data.points),
    element("h2", {}, "All measures"),
    note(
      "A control is a change that the edit has to beat. In a measure that says “against”, the ",
      "column “before” has the control's value.",
    ),
    measureTable(`${name} measures`, data.scores, { shown: 12 }),
    groupTables(name, data),
    strengthSection(name, data),
    element("h2", {}, "Each term's effect"),
    element("figure", {}, figure("effects", "The ends of the table below, as a chart")),
    table(`${name} terms`, EFFECT_COLUMNS, data.terms, { shown: 10 }),
    tokenSection(name, data),
  );
}

function nextStep(name, isSaved) {
  const saving = isSaved
    ? savedModel("edit", `results/edit/${name}/model`)
    : ["This edit is not saved. To save it, set its ", code("export"), " to true."];
  return ["Read the reasons and costs below. ", saving];
}
