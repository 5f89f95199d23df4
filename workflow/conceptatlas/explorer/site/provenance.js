// How the results were made.
"use strict";

function provenanceView(index) {
  const columns = (...keys) => keys.map((key) => ({ title: key, key }));
  const settings = index.models.map(({ name, settings, stability_runs }) => ({
    model: name,
    settings: JSON.stringify({ ...settings, stability_runs }, null, 1).replace(/\s+/g, " "),
  }));
  const versions = Object.entries(index.versions).map(([name, used]) => ({
    package: name,
    version: used.join(", "),
  }));
  showText(
    element("h1", {}, "Methods and provenance"),
    copyable(index.methods, "blockquote"),
    element("h2", {}, "Models"),
    table("revisions", columns("name", "source", "revision", "sha256"), index.models),
    element("h2", {}, "Settings"),
    table("settings", columns("model", "settings"), settings),
    index.data.length > 0 && [
      element("h2", {}, "Data sets"),
      table("data sets", columns("experiment", "role", "source", "sha256"), index.data),
    ],
    element("h2", {}, "Versions"),
    table("versions", columns("package", "version"), versions),
  );
}
