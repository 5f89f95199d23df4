// Inside a notebook the page has no folder. It asks the widget for files, and tells it the selection.

export const isInNotebook = window.name === "conceptatlas";
const asked = new Map();

export function askWidget(path) {
  parent.postMessage({ file: path }, "*");
  return new Promise((resolve) => asked.set(path, resolve));
}

export function handToNotebook(model, rows) {
  const selection = { model: model.name, token_ids: rows.map((row) => model.ids[row]) };
  if (isInNotebook) parent.postMessage({ selection }, "*");
}

addEventListener("message", ({ source, data }) => {
  if (isInNotebook && source === parent) asked.get(data.file)?.(data.content);
});
