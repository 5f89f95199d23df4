// The figures and tables that are ready to publish.
"use strict";

function downloadsView(index, state) {
  const sets = Object.keys(index.files);
  const chosen = sets.includes(state.set) ? state.set : sets[0];
  const byStem = Map.groupBy(index.files[chosen], (path) => path.replace(/\.\w+$/, ""));
  const title = (stem) => stem.split("/").at(-1).replaceAll("_", " ");
  const href = (path) => pathOf(...path.split("/"));
  const formats = (paths) =>
    paths.map((path) => {
      const kind = path.split(".").at(-1);
      return [
        " ",
        element(
          "a",
          { href: href(path), download: true },
          kind === "tex" ? "LaTeX" : kind.toUpperCase(),
        ),
      ];
    });
  const entries = (folder) => [...byStem].filter(([stem]) => stem.startsWith(folder));
  showText(
    element("h1", {}, "Figures and tables"),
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
      entries("tables").map(([stem, paths]) =>
        element("li", {}, `${title(stem)}:`, formats(paths)),
      ),
    ),
    element("h2", {}, "Figures"),
    entries("figures").map(([stem, paths]) =>
      element(
        "figure",
        {},
        element("figcaption", {}, `${title(stem)}:`, formats(paths)),
        element("img", {
          src: href(`${stem}.png`),
          alt: `The figure “${title(stem)}” of ${chosen}`,
        }),
      ),
    ),
  );
}
