// The figures and tables that are ready to publish. A page on disk can save only what it has loaded.
import { button, choice, counted, element, go, note, spaced } from "./elements.js";
import { loadData } from "./loading.js";
import { opening } from "./opening.js";
import { showText } from "./page.js";
import { saveFile } from "./tables.js";

const FORMATS = { csv: "CSV", tex: "LaTeX", pdf: "PDF", png: "PNG" };
const pictures = new WeakMap();

export function figureImage(png, alt) {
  if (!pictures.has(png))
    pictures.set(png, URL.createObjectURL(new Blob([png], { type: "image/png" })));
  // With its size known, the page does not move as it loads.
  const [width, height] = [16, 20].map((at) => new DataView(png.buffer).getUint32(at));
  return element("img", { src: pictures.get(png), alt, width, height });
}

export async function downloadsView(index, state, isCurrent) {
  const sets = Object.keys(index.files);
  const chosen = sets.includes(state.set) ? state.set : sets[0];
  const { tables, figures, empty } = await loadData("files", index.files[chosen]);
  if (!isCurrent()) return;
  const formats = (stem, files) =>
    Object.entries(files).map(([kind, content]) => [
      " ",
      button(FORMATS[kind], () => saveFile(`${chosen} ${stem}.${kind}`, content), {
        class: "small",
        "aria-label": `Download ${spaced(stem)} as ${FORMATS[kind]}`,
      }),
    ]);
  const listed = Object.entries(tables).filter(([stem]) => !empty.includes(stem));
  showText(
    element("h1", {}, "Figures and tables"),
    opening(
      `For ${chosen}, this run made ${counted(listed.length, "table")} and ` +
        `${counted(Object.keys(figures).length, "figure")} to publish.`,
      "Download one below. A CSV file has every row, and a LaTeX table has those that fit a page.",
    ),
    choice(
      "Of",
      sets.map((set) => [set, set]),
      chosen,
      (set) => go({ ...state, set }),
    ),
    element("h2", {}, "Tables"),
    element(
      "ul",
      { class: "files" },
      listed.map(([stem, files]) => element("li", {}, `${spaced(stem)}:`, formats(stem, files))),
    ),
    empty.length > 0 && note(`This run found nothing to list under: ${spaced(empty.join(", "))}.`),
    element("h2", {}, "Figures"),
    Object.entries(figures).map(([stem, files]) =>
      element(
        "figure",
        {},
        element("figcaption", {}, `${spaced(stem)}:`, formats(stem, files)),
        figureImage(files.png, `The figure “${spaced(stem)}” of ${chosen}`),
      ),
    ),
  );
}
