// A concept's words, and the sentences of one of them.
import {
  button,
  count,
  counted,
  element,
  fill,
  isolated,
  note,
} from "../../explorer/site/elements.js";
import { insist } from "./server.js";

const panel = document.querySelector("#sentences");
let turn = 0;

export const problemLine = (error) =>
  element("p", { class: "warning", role: "alert" }, error.message);

export function cloud(sheet, at) {
  const where = { collection: sheet.title, key: sheet.concepts[at].key };
  const holder = element("div", { class: "cloud" }, note("Waiting for the server…"));
  const fail = (error) => fill(holder, problemLine(error));

  function show(found) {
    const { words, distinct } = found;
    sheet.clouds.set(where.key, found);
    const [most, largest] = [Math.max(2, words[0][2]), words.length > 60 ? 0.7 : 1.3];
    const sized = words.map(([word, shown, times, hasSentences]) => {
      const open = () => showSentences({ ...where, word });
      const about = { title: counted(times, "time") };
      const made = hasSentences
        ? button(isolated(shown), open, about)
        : element("span", about, isolated(shown));
      made.style.fontSize = `${0.95 + (largest * Math.log(times)) / Math.log(most)}em`;
      return made;
    });
    // The commonest words stand in the middle.
    const [before, after] = [1, 0].map((side) => sized.filter((_, n) => n % 2 === side));
    const showAll = () => insist("words", where).then(show, fail);
    const rest = button(`Show all ${count(distinct)}`, showAll, { class: "all" });
    fill(holder, distinct > words.length && rest, before.reverse(), after);
  }

  const found = sheet.clouds.get(where.key);
  if (found instanceof Promise) found.then(show, fail);
  else show(found);
  return holder;
}

export function closeSentences() {
  turn++;
  panel.hidden = true;
}

async function showSentences(where) {
  const ours = ++turn;
  const close = button("Close", closeSentences, { class: "small" });
  const heading = element("h3", {}, element("span", {}, "With ", isolated(where.word)), close);
  const show = (content) => ours === turn && (fill(panel, heading, content).hidden = false);
  const line = ([words, place]) =>
    element(
      "li",
      { dir: "auto" },
      `${words.slice(0, place).join(" ")} `,
      element("mark", {}, words[place]),
      ` ${words.slice(place + 1).join(" ")}`,
    );
  const onproblem = (error) => show(problemLine(error));
  try {
    const found = await insist("sentences", where, { onproblem, isWanted: () => ours === turn });
    const none = note("No corpus of a layer study has this word.");
    show(found?.length ? element("ul", {}, found.map(line)) : none);
  } catch (error) {
    onproblem(error);
  }
}
