// One concept beside its sibling, the questions about them, and the keys that answer.
"use strict";

const CHOICES = ["yes", "no", "cannot judge"];
const ANSWER_KEYS = { meaningful: "ync", merge: "123" };
const main = document.querySelector("main");
let shortcuts = {};
let turn = 0;

function move(changes) {
  const state = { ...currentState(), ...changes };
  if (address(state) === location.hash) return;
  shortcuts = {}; // a key must never answer for a concept that is about to go
  go(state);
}

const showText = (...children) => fill(main, element("div", { class: "page" }, children));
const problemLine = (error) => element("p", { class: "warning", role: "alert" }, error.message);

function keyed(title, key, action, more) {
  const shown = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key;
  const hint = element("kbd", { "aria-hidden": "true" }, shown);
  const made = button([title, hint], action, { "aria-keyshortcuts": key, ...more });
  shortcuts[key] = () => made.click();
  return made;
}

async function route() {
  const ours = ++turn;
  shortcuts = {};
  main.setAttribute("aria-busy", "true");
  document.activeElement.blur();
  try {
    await flush();
    const overview = await ask("overview");
    const { collection = overview.collections[0], at = "0", annotator } = currentState();
    const lists = overview.collections.map((title) => [title, title]);
    const onchoose = (collection) => move({ collection, at: 0 });
    fill(
      document.querySelector("#tools"),
      annotator && choice("Concepts of", lists, collection, onchoose),
    );
    const shown = annotator && (await ask("concept", { collection, at, annotator }));
    if (ours !== turn) return;
    if (shown) showConcept(shown, overview, collection, annotator);
    else askName();
  } catch (error) {
    if (ours !== turn) return;
    showText(problemLine(error), button("Try again", route));
  }
  main.setAttribute("aria-busy", "false");
}

function askName() {
  const field = element("input", { required: true, maxlength: 100 });
  field.value = localStorage.getItem("annotator") ?? "";
  function onsubmit(event) {
    event.preventDefault();
    localStorage.setItem("annotator", tidy(field.value));
    move({ annotator: tidy(field.value) });
  }
  const form = [element("label", {}, "Your name ", field), element("button", {}, "Start")];
  showText(
    element("h1", {}, "Who is annotating?"),
    note("Each person's answers are kept apart. Use the same name to go on where you stopped."),
    element("form", { class: "tools", onsubmit }, form),
  );
  field.focus();
}

function showConcept({ concept, sibling, answers, answered }, overview, collection, annotator) {
  const sentences = element(
    "section",
    { id: "sentences" },
    note("Click a word for its sentences."),
  );
  const progress = element("span", { class: "note" });
  function give(question, value) {
    const about = { subject: concept.key, sibling: question === "merge" ? sibling.key : null };
    handIn(collection, { annotator, question, value, ...about });
    answered[concept.at] ||= question === "meaningful";
    showProgress();
  }
  const showProgress = () =>
    fill(progress, `${count(answered.filter(Boolean).length)} of ${count(answered.length)} judged`);
  function question(name, text) {
    const choose = (value) => () => {
      buttons.forEach((at, n) => at.setAttribute("aria-pressed", CHOICES[n] === value));
      give(name, value);
    };
    const buttons = CHOICES.map((value, n) =>
      keyed(value, ANSWER_KEYS[name][n], choose(value), {
        "aria-pressed": String(answers[name] === value),
      }),
    );
    const group = { class: "tools", role: "group", "aria-label": text };
    return [element("h3", {}, text), element("div", group, buttons)];
  }
  const cloudOf = (shown) =>
    cloud(shown, (word) => showSentences(sentences, collection, shown.at, word));
  const step = (by) => () => move({ at: (concept.at + by + answered.length) % answered.length });
  function toUnjudged() {
    const at = [answered.indexOf(false, concept.at + 1), answered.indexOf(false)].find(
      (n) => n >= 0,
    );
    if (at != null) move({ at });
  }
  const number = element("input", {
    type: "number",
    min: 0,
    max: answered.length - 1,
    value: concept.at,
  });
  number.onchange = () => number.value && number.reportValidity() && move({ at: number.value });
  document
    .querySelector("#tools")
    .append(
      keyed("Back", "ArrowLeft", step(-1)),
      element("label", {}, "No. ", number),
      keyed("Next", "ArrowRight", step(1)),
      keyed("Next unjudged", "u", toUnjudged),
      progress,
      element(
        "span",
        { class: "note" },
        "by ",
        link({ ...currentState(), annotator: null }, isolated(annotator)),
      ),
    );
  shortcuts.l = () => document.querySelector("#label").focus();
  showProgress();
  showText(
    element(
      "div",
      { class: "columns" },
      element(
        "section",
        {},
        element("h2", {}, concept.title),
        cloudOf(concept),
        question("meaningful", "Is this concept meaningful?"),
      ),
      sibling &&
        element(
          "section",
          {},
          element("h2", {}, `Its sibling: ${sibling.title.toLowerCase()}`),
          cloudOf(sibling),
          question("merge", "Should the two merge?"),
        ),
    ),
    element("h3", {}, "Labels", element("kbd", {}, "l")),
    labelField(answers.labels, overview.labels, (labels) => give("labels", labels)),
    note("Colons part the levels, from general to special. Tab completes, and Escape leaves."),
    sentences,
    agreementTable(overview.agreement),
  );
}

function cloud({ words, distinct }, onchoose) {
  const most = Math.max(2, words[0][2]);
  const largest = words.length > 60 ? 0.7 : 1.3;
  const buttons = words.map(([word, shown, times]) => {
    const made = button(isolated(shown), () => onchoose(word), { title: counted(times, "time") });
    made.style.fontSize = `${0.95 + (largest * Math.log(times)) / Math.log(most)}em`;
    return made;
  });
  // The commonest words stand in the middle.
  const [before, after] = [1, 0].map((side) => buttons.filter((_, at) => at % 2 === side));
  const more = distinct - words.length;
  return element(
    "div",
    { class: "cloud" },
    before.reverse(),
    after,
    more > 0 && note(`and ${count(more)} more`),
  );
}

async function showSentences(holder, collection, at, word) {
  const line = ([words, place]) =>
    element(
      "li",
      { dir: "auto" },
      `${words.slice(0, place).join(" ")} `,
      element("mark", {}, words[place]),
      ` ${words.slice(place + 1).join(" ")}`,
    );
  try {
    const found = await ask("sentences", { collection, at, word });
    const none = note("No corpus of a layer study has this word.");
    fill(
      holder,
      element("h3", {}, "Sentences with ", isolated(word)),
      found.length ? element("ul", {}, found.map(line)) : none,
    );
  } catch (error) {
    fill(holder, problemLine(error));
  }
}

function agreementTable(rows) {
  const titles = ["question", "people", "answered", "by several", "agreement", "Krippendorff's α"];
  const line = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const cells = (row) => [
    row.question,
    row.people,
    row.answered,
    row.by_several,
    decimal(row.agreement),
    decimal(row.alpha),
  ];
  const table = element(
    "table",
    {},
    line("th", titles),
    rows.map((row) => line("td", cells(row))),
  );
  return element("details", {}, element("summary", {}, "Agreement between people"), table);
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select");
  const action = shortcuts[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", () =>
  (currentState().key ?? "") === KEY ? route() : location.reload(),
);
const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.dataset.theme = prefersDark ? "dark" : "light";
route();
