// One concept beside its sibling, with the questions about them.
import { button, count, element, fill, isolated, note } from "../../explorer/site/elements.js";
import { cloud } from "./cloud.js";
import { labelField } from "./label_field.js";

const CHOICES = ["yes", "no", "cannot judge", null];
const ANSWER_KEYS = { meaningful: "yncw", merge: "1230" };

/** Return the `page`, the header's `tools`, what each of the `keys` does, and `refresh`. */
export function conceptView(sheet, at, { moveTo, showEnd, changeName }) {
  const { concepts } = sheet;
  const { title, sibling } = concepts[at];
  const [keys, choices] = [{}, []];
  const progress = element("span", { class: "note progress" });
  // With room for the highest count, the header does not wrap anew as the count grows.
  progress.style.width = `${2 * count(concepts.length).length + 10}ch`;
  const undo = keyed("Undo", "z", () => moveTo(sheet.undo() ?? at));
  const labels = labelField(sheet, at, () => (undo.disabled = sheet.undoing.length === 0));

  function keyed(text, key, action) {
    const shown = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key;
    keys[key] = action;
    const hint = element("kbd", { "aria-hidden": "true" }, shown);
    return button([text, hint], action, { "aria-keyshortcuts": key });
  }

  function refresh() {
    for (const [made, name, value] of choices) {
      if (value) made.setAttribute("aria-pressed", sheet.answer(at, name) === value);
      else made.disabled = sheet.answer(at, name) == null;
    }
    const judged = concepts.filter((_, other) => sheet.isJudged(other)).length;
    fill(progress, `${count(judged)} of ${count(concepts.length)} judged`);
    labels.refresh();
  }

  function question(name, text) {
    const buttons = CHOICES.map((value, place) => {
      const made = keyed(value ?? "withdraw", ANSWER_KEYS[name][place], () => {
        sheet.give(at, name, value);
        refresh();
      });
      choices.push([made, name, value]);
      return made;
    });
    const group = { class: "tools", role: "group", "aria-label": text };
    return [element("h3", {}, text), element("div", group, buttons)];
  }

  const after = (steps) => (at + steps + concepts.length) % concepts.length;
  function toUnjudged() {
    const steps = concepts.findIndex((_, step) => !sheet.isJudged(after(step + 1)));
    if (steps < 0) showEnd(at);
    else moveTo(after(steps + 1));
  }
  const number = element("input", { type: "number", min: 0, max: concepts.length - 1, value: at });
  number.onchange = () => number.value && number.reportValidity() && moveTo(Number(number.value));
  keys.l = () => {
    labels.field.focus();
    labels.field.selectionStart = labels.field.value.length;
  };
  const tools = [
    keyed("Back", "ArrowLeft", () => moveTo(after(-1))),
    element("label", {}, "No. ", number),
    keyed("Next", "ArrowRight", () => (after(1) ? moveTo(after(1)) : showEnd(at))),
    keyed("Next unjudged", "u", toUnjudged),
    undo,
    progress,
    button(["by ", isolated(sheet.annotator)], changeName, { title: "Change the name" }),
  ];
  const part = (heading, shown, ...asked) =>
    element("section", {}, element("h2", {}, heading), cloud(sheet, shown), question(...asked));
  sheet.fetchAround(at);
  const page = [
    element(
      "div",
      { class: "columns" },
      part(title, at, "meaningful", "Is this concept meaningful?"),
      sibling != null &&
        part(
          `Its sibling: ${concepts[sibling].title.toLowerCase()}`,
          sibling,
          "merge",
          "Should the two merge?",
        ),
    ),
    element("h3", {}, "Labels", element("kbd", {}, "l")),
    labels.root,
    element(
      "p",
      { class: "writing" },
      "Your keys now write a label, and Enter adds it. Escape brings the shortcuts back.",
    ),
    note(
      "Colons part a label's levels, from general to special, and Tab completes it. Click an ",
      "underlined word above for its sentences.",
    ),
  ];
  refresh();
  return { page, tools, keys, refresh };
}
