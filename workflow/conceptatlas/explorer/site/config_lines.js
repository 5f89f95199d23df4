// Lines for config.yaml. Each is a section of its own, so it can be added to the end of any config.
import { choice, copyable, count, counted, element, fill, note } from "./elements.js";

const STAGES = [
  ["audit", "audit these words"],
  ["edit", "equalise these words"],
  ["extend", "equalise their whole concept"],
  ["debias", "run the paper's experiment"],
];
const MOST_TERMS = 10000;
let chosenStage = "audit";

/** JSON is YAML, and leaves no word such as "no" to be read as anything but text. */
export function section(stage, keys) {
  // YAML refuses some of the characters that JSON leaves as they are.
  const escape = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const written = (value) =>
    JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
  const lines = Object.entries(keys).map(([key, value]) => `  ${key}: ${written(value)}`);
  const hash = [...lines.join()].reduce((sum, char) => (31 * sum + char.codePointAt(0)) >>> 0, 0);
  return `\n${stage}.selection-${hash.toString(16)}:\n${lines.join("\n")}\n`;
}

/**
 * `study` says whether the model `canRun`, and has the `audit` of it that the report holds, if any.
 * `community` is the path and hash of the community that `rows` is, if it is one.
 */
export function configLines(model, rows, { canRun, audit }, community) {
  if (!canRun) return note("A file of vectors cannot run, so it cannot be audited or edited.");
  const terms = [
    ...new Set(rows.filter((row) => model.starts[row]).map((row) => model.rawText(row).trim())),
  ].filter(Boolean);
  const holder = element("div", { class: "config" });
  function lines() {
    if (chosenStage === "debias") {
      const tokens = community ?? {
        add: rows.map((row) => (model.starts[row] ? "" : "##") + model.rawText(row)),
      };
      const words = [terms[0] ?? model.rawText(rows[0])];
      const keys = { model: model.name, groups: [{ ...tokens, words }] };
      return [
        copyable(section("debias", keys)),
        note("Replace “words” with the benchmark's words for the group, as in [Indian]."),
      ];
    }
    if (terms.length < 2 || terms.length > MOST_TERMS) {
      return note(
        `That takes from 2 to ${count(MOST_TERMS)} whole words, and here are ${count(terms.length)}.`,
      );
    }
    const pieces = rows.filter((row) => !model.starts[row]).length;
    const output = audit?.output_keys ?? {};
    const concept = community ? { community: community.communities[0] } : { terms, extend: true };
    const [stage, keys] = chosenStage === "extend" ? ["edit", concept] : [chosenStage, { terms }];
    return [
      copyable(section(stage, { model: model.name, ...keys, ...output })),
      Object.keys(output).length > 0 &&
        note(`These read the same output as the audit ${audit.name}.`),
      pieces > 0 && note(`Left out, as no whole word: ${counted(pieces, "token")}.`),
    ];
  }
  const choose = (stage) => {
    chosenStage = stage;
    fill(holder, lines());
  };
  return [
    choice("Add to the end of config.yaml to", STAGES, chosenStage, choose),
    fill(holder, lines()),
  ];
}
