// The concepts that a classifier leans on in the user's texts.
import { section } from "./config_lines.js";
import { copyable, element, link, named, note, studyChoice } from "./elements.js";
import { loadData } from "./loading.js";
import { inModel } from "./model.js";
import { opening } from "./opening.js";
import { showText } from "./page.js";
import { shortcutSections } from "./shortcut_parts.js";

export async function shortcutsView(index, state, isCurrent) {
  const { name, model } = named(index.shortcuts, state.study, "search for shortcuts");
  const data = await loadData("shortcuts", name, "shortcuts");
  if (!isCurrent()) return;
  const inTheProject = (row) => [
    note("Or add this to the end of config.yaml:"),
    copyable(section("edit", { model, ...row.keys })),
    element("p", {}, link(inModel(model, row.community), "Open its community on the map")),
  ];
  showText(
    element("h1", {}, `Shortcuts of ${model}`),
    opening(data.headline, "Decide which of these ought not to matter, and open “Remove it” under each."),
    studyChoice(index, "shortcuts", name),
    shortcutSections(name, data, inTheProject),
  );
}
