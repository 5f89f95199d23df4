// How every view starts: with the answer to its question, and with what to do next.
import { element } from "./elements.js";

/** An `answer` that is a finding comes from the data, so that it reads as in the terminal. */
export function opening(answer, ...nextStep) {
  return element(
    "div",
    { class: "opening" },
    element("p", { class: "answer" }, answer),
    element("p", { class: "next" }, element("strong", {}, "Next: "), nextStep),
  );
}

export const code = (text) => element("code", {}, text);
export const paragraphs = (texts) => texts.map((text) => element("p", {}, text));

/** Say how to replace the model-written sample that a study's `key` names. */
export const forEvidence = (key) => [
  "For evidence, set the study's ",
  code(key),
  " to a file of yours, or to ",
  code("real"),
  ". ",
];

/** Say where a `target` of the workflow saves an edited model, and how to pass that on. */
export function savedModel(target, folder) {
  return [
    "The command ",
    code(`conceptatlas run ${target}`),
    " saves the edited model in ",
    code(folder),
    ". Always ship the tokenizer from that folder with it, since an edit can add tokens.",
  ];
}
