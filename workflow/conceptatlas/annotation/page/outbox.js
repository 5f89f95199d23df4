// Talking to the server. An answer stays in the browser's storage until the server has it on disk.
"use strict";

const KEY = currentState().key ?? "";
// Another project can be served at the same address later, and must not get these answers.
const PREFIX = `answer ${KEY.slice(0, 8)} `;
const RETRY_MS = 1000;
let sending = Promise.resolve();
let lastTime = 0;

async function ask(name, parameters = {}, body = undefined) {
  const options = { method: body ? "POST" : "GET", headers: { "X-Key": KEY }, body };
  const reply = await fetch(`api/${name}?${new URLSearchParams(parameters)}`, options).catch(() => {
    throw new Error("The server does not answer. Start it again with: conceptatlas annotate");
  });
  const content = await reply.json();
  if (!reply.ok) throw new Error(content.error);
  return content;
}

function waiting() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  const entries = names.map((name) => JSON.parse(localStorage.getItem(name))).filter(Boolean);
  return entries.sort((a, b) => a.answer.time - b.answer.time);
}

function handIn(collection, given) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const answer = { id: crypto.randomUUID(), time: lastTime / 1000, ...given };
  localStorage.setItem(PREFIX + answer.id, JSON.stringify({ collection, answer }));
  showSaving();
  return flush();
}

function flush() {
  sending = sending.then(async () => {
    let problem = null;
    for (const { collection, answer } of waiting()) {
      try {
        await ask("answer", { collection }, JSON.stringify(answer));
        localStorage.removeItem(PREFIX + answer.id);
      } catch (error) {
        problem = error.message;
      }
    }
    showSaving(problem);
  });
  return sending;
}

function showSaving(problem) {
  const [status, left] = [document.querySelector("#saving"), waiting().length];
  status.classList.toggle("waiting", Boolean(left && problem));
  if (!left) status.textContent = "All answers are saved";
  else if (!problem) status.textContent = "Saving…";
  else status.textContent = `${counted(left, "answer")} kept in this browser. ${problem}`;
}

setInterval(() => waiting().length && flush(), RETRY_MS);
