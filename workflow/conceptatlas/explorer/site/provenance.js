// How the results were made.
import { copyable, counted, element } from "./elements.js";
import { opening } from "./opening.js";
import { showText } from "./page.js";
import { plainColumns, table } from "./tables.js";

export function provenanceView(index) {
  const settings = index.settings.map(([of, values]) => ({
    of,
    settings: JSON.stringify(values, null, 1).replace(/\s+/g, " "),
  }));
  const versions = Object.entries(index.versions).map(([name, used]) => ({
    package: name,
    version: used.join(", "),
  }));
  showText(
    element("h1", {}, "Methods and provenance"),
    opening(
      `This run analysed ${counted(index.models.length, "model")} with conceptatlas ` +
        `${index.versions.conceptatlas.join(" and ")}, in the way that the paragraph below says.`,
      "Copy the paragraph into your paper or report. To repeat the run, use the revisions and ",
      "settings under it.",
    ),
    copyable(index.methods, "blockquote"),
    element("h2", {}, "Models"),
    table("revisions", plainColumns("name", "source", "revision", "sha256"), index.models),
    element("h2", {}, "Settings"),
    table("settings", plainColumns("of", "settings"), settings),
    index.data.length > 0 && [
      element("h2", {}, "Data sets"),
      table("data sets", plainColumns("experiment", "role", "source", "sha256"), index.data),
    ],
    element("h2", {}, "Versions"),
    table("versions", plainColumns("package", "version"), versions),
  );
}
