// An answer stays in the browser's storage until the server has it on disk.
import { counted, currentState } from "../../explorer/site/elements.js";
import { ask, RETRY_MS } from "./server.js";

const PREFIX = "answer ";
const status = document.querySelector("#saving");
const waiting = new Map(); // by its name in the storage
const listeners = [];
let [project, problem, isSending, lastTime, drafts] = [null, null, false, 0, []];

/** Another project can be served at the same address later, and must not get these answers. */
const isOurs = (name, entry) =>
  entry.project
    ? entry.project === project
    : name.startsWith(`${PREFIX}${(currentState().key ?? "").slice(0, 8)} `);

function takeOver(name, text) {
  const entry = name?.startsWith(PREFIX) && JSON.parse(text);
  if (!entry || !isOurs(name, entry)) return null;
  waiting.set(name, entry);
  lastTime = Math.max(lastTime, 1000 * entry.answer.time);
  return entry.answer;
}

export function openOutbox(id) {
  if (project !== id) waiting.clear();
  project = id;
  Object.entries(localStorage).forEach(([name, text]) => takeOver(name, text));
  flush();
}

const inOrder = () => [...waiting].sort(([, a], [, b]) => a.answer.time - b.answer.time);
export const waitingAnswers = () => inOrder().map(([, { answer }]) => answer);
export const onOtherTabsAnswer = (listener) => listeners.push(listener);

export function handIn(collection, given) {
  // This time only orders the queue. The server stamps its own.
  lastTime = Math.max(Date.now(), lastTime + 1);
  const answer = { id: crypto.randomUUID(), time: lastTime / 1000, ...given };
  const [name, entry] = [PREFIX + answer.id, { project, collection, answer }];
  waiting.set(name, entry);
  try {
    localStorage.setItem(name, JSON.stringify(entry));
  } catch {
    addEventListener("beforeunload", holdPage); // the storage is full
  }
  flush();
}

const holdPage = (event) => waiting.size && event.preventDefault();

/** One at a time, and none past one that failed, so that they arrive in their order. */
async function flush() {
  showSaving();
  if (isSending) return;
  isSending = true;
  const unsent = () => inOrder().filter(([, entry]) => !entry.refusal);
  for (let queue = unsent(); queue.length; queue = unsent()) {
    for (const [name, entry] of queue) {
      try {
        const body = JSON.stringify(entry.answer);
        await ask("answer", { collection: entry.collection, project }, { body });
        waiting.delete(name);
        localStorage.removeItem(name);
        problem = null;
      } catch (error) {
        problem = error.message;
        if (error.isFinal) entry.refusal = problem;
        else {
          isSending = false;
          return showSaving();
        }
      }
    }
  }
  isSending = false;
  showSaving();
}

/** `lists` has the list of each label that was typed but not added. */
export function showDrafts(lists) {
  drafts = lists;
  showSaving();
}

function showSaving() {
  const why = problem ?? [...waiting.values()].find((entry) => entry.refusal)?.refusal;
  const places = [...new Set(drafts)].join("; ");
  let text = drafts.length
    ? `${counted(drafts.length, "label")} typed but not added, in ${places}`
    : "All answers are saved";
  if (waiting.size) {
    text = why ? `${counted(waiting.size, "answer")} kept in this browser. ${why}` : "Saving…";
  }
  status.classList.toggle("waiting", Boolean(waiting.size ? why : drafts.length));
  status.textContent = text;
}

addEventListener("storage", ({ key, newValue }) => {
  const answer = newValue && takeOver(key, newValue);
  if (answer) listeners.forEach((listener) => listener(answer));
  else if (!newValue) waiting.delete(key);
  showSaving();
});
setInterval(() => waiting.size && flush(), RETRY_MS);
