// Which list and concept are shown, and the keys. A key takes effect at once, or waits its turn.
import {
  address,
  button,
  choice,
  count,
  currentState,
  element,
  fill,
  note,
} from "../../explorer/site/elements.js";
import { closeSentences, problemLine } from "./cloud.js";
import { conceptView } from "./concept_view.js";
import { Drafts } from "./drafts.js";
import { tidy } from "./label_field.js";
import { onOtherTabsAnswer, openOutbox } from "./outbox.js";
import { insist } from "./server.js";
import { Sheet } from "./sheet.js";

const [main, tools] = ["main", "#tools"].map((name) => document.querySelector(name));
let [sheet, view, turn, remembering] = [null, null, 0, null];
let lastAt = 0;
let typedAhead = null; // the keys that were pressed while a list loads

const showText = (...children) => fill(main, element("div", { class: "page" }, children));

function listChoice() {
  const lists = sheet.collections.map((title) => [title, title]);
  // Each typed letter changes the choice. Opening a list then would make answers of the next ones.
  let isTyping = false;
  const chooser = choice("Concepts of", lists, sheet.title, (title) => isTyping || open(title, 0));
  const field = chooser.lastChild;
  field.title = "After typing, Enter opens the list";
  field.onkeydown = (event) => {
    isTyping = ![" ", "Enter", "Alt"].includes(event.key) && !event.altKey;
    if (event.key !== "Enter" || field.value === sheet.title) return;
    event.preventDefault();
    event.stopPropagation();
    open(field.value, 0);
  };
  field.onkeyup = field.onpointerdown = () => (isTyping = false);
  field.onblur = () => (field.value = sheet.title);
  return chooser;
}

/** The list that was open needs no server, so there is a way back to it. */
function showProblem(error, ...more) {
  typedAhead = null; // the person has seen no concept that those keys could answer
  const goBack = () => {
    turn++;
    main.setAttribute("aria-busy", "false");
    moveTo(lastAt);
  };
  const isInHand = sheet?.annotator === sessionStorage.getItem("annotator");
  showText(problemLine(error), more, isInHand && button(`Back to ${sheet.title}`, goBack));
}

async function open(collection = currentState().collection ?? "", at = currentState().at) {
  const ours = ++turn;
  // Per tab and not in the address, so that whoever is sent the address gives their own name.
  const annotator = sessionStorage.getItem("annotator");
  const isWanted = () => ours === turn;
  const onproblem = (error) => showProblem(error, note("This page keeps trying."));
  [view, typedAhead] = [null, annotator ? (typedAhead ?? []) : null];
  fill(tools);
  main.setAttribute("aria-busy", Boolean(annotator));
  if (annotator) showText(note("Loading…")).focus();
  else askName();
  try {
    const options = { isWanted, onproblem: annotator ? onproblem : null };
    const project = await insist("project", {}, options);
    if (project) openOutbox(project);
    const opened = annotator && (await Sheet.open(collection, annotator, options));
    if (!opened || !isWanted()) return;
    sheet = opened;
    sheet.drafts = new Drafts(project, annotator);
    moveTo(sheet.concepts[Number(at)] ? Number(at) : 0);
    const keys = typedAhead ?? [];
    typedAhead = null;
    keys.forEach(replay);
  } catch (error) {
    if (!isWanted()) return;
    const first = address({ key: currentState().key });
    showProblem(error, element("p", {}, element("a", { href: first }, "Go to the first list")));
  }
  main.setAttribute("aria-busy", "false");
}

function moveTo(at) {
  closeSentences();
  if (!sheet.concepts.length) {
    fill(tools, listChoice());
    return showText(note("This list has no community of several tokens. Choose another."));
  }
  lastAt = at;
  view = conceptView(sheet, at, { moveTo, showEnd, changeName });
  showText(view.page).focus();
  fill(tools, listChoice(), view.tools);
  // Browsers limit how often an address may change.
  const state = { collection: sheet.title, at };
  const remember = () =>
    history.replaceState(null, "", address({ key: currentState().key, ...state }));
  clearTimeout(remembering);
  remembering = setTimeout(remember, 300);
}

/** No concept is shown here, so no key can overwrite an answer. */
function showEnd(last) {
  closeSentences();
  const { concepts } = sheet;
  const left = concepts.map((_, at) => at).filter((at) => !sheet.isJudged(at));
  const keys = {
    ArrowLeft: () => moveTo(last),
    z: () => moveTo(sheet.undo() ?? last),
    ...(left.length > 0 && { u: () => moveTo(left[0]) }),
  };
  view = { keys, refresh() {} };
  const judged = `${count(concepts.length - left.length)} of ${count(concepts.length)}`;
  showText(
    element("h2", {}, "The end of this list"),
    note(`${judged} concepts are judged. Go back, or choose another list above.`),
    element(
      "p",
      { class: "tools" },
      button("Back", keys.ArrowLeft),
      keys.u && button("Next unjudged", keys.u),
    ),
  ).focus();
  fill(tools, listChoice());
}

function changeName() {
  sessionStorage.removeItem("annotator");
  open();
}

function askName() {
  const field = element("input", { required: true, maxlength: 100 });
  field.value = localStorage.getItem("annotator") ?? "";
  field.oninput = () => field.setCustomValidity(tidy(field.value) ? "" : "Give a name.");
  function onsubmit(event) {
    event.preventDefault();
    sessionStorage.setItem("annotator", tidy(field.value));
    open();
    localStorage.setItem("annotator", tidy(field.value));
  }
  const form = [element("label", {}, "Your name ", field), element("button", {}, "Start")];
  showText(
    element("h1", {}, "Who is annotating?"),
    note("Each person's answers are kept apart. Use the same name to go on where you stopped."),
    element("form", { class: "tools", onsubmit }, form),
  );
  field.focus();
  field.select(); // so that another person's name replaces the one that is offered
}

function replay(key) {
  const target = document.activeElement;
  const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
  if (!target.dispatchEvent(event) || target.id !== "label") return;
  if (key === "Backspace") target.value = [...target.value].slice(0, -1).join("");
  else if ([...key].length === 1) target.value += key;
  target.dispatchEvent(new Event("input"));
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isAltGraph = event.getModifierState("AltGraph");
  if ((event.ctrlKey || event.metaKey || event.altKey) && !isAltGraph) return;
  if (typedAhead && !/^F\d/.test(key)) {
    typedAhead.push(key);
    return event.preventDefault();
  }
  if (key === "Escape") closeSentences();
  const leavesLabels = target.id === "label" && !target.value && key.startsWith("Arrow");
  const action = view?.keys[key.length === 1 ? key.toLowerCase() : key];
  if (!action || (target.matches("input, select") && !leavesLabels)) return;
  event.preventDefault();
  action();
});
onOtherTabsAnswer((answer) => {
  sheet?.apply(answer);
  view?.refresh();
});
addEventListener("hashchange", () => {
  clearTimeout(remembering);
  open();
});
const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.dataset.theme = prefersDark ? "dark" : "light";
open();
