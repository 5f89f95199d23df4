// The page that a search for shortcuts writes on its own.
import { element } from "./elements.js";
import { shortcutSections } from "./shortcut_parts.js";
import { data, showPage } from "./single_page.js";

showPage(
  `Shortcuts of ${data.model}`,
  element("p", { class: "verdict" }, element("strong", {}, data.headline)),
  shortcutSections("your", data),
);
