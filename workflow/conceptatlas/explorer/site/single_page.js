// What the page of an audit and the page of an edit share.
import { element, fill, note } from "./elements.js";

export const data = JSON.parse(document.getElementById("result").textContent);

export const list = (lines) =>
  element(
    "ul",
    {},
    lines.map((line) => element("li", {}, line)),
  );

export function showPage(title, ...content) {
  const packages = Object.entries(data.packages).map((entry) => entry.join(" "));
  document.title = title;
  fill(
    document.querySelector("main"),
    element("h1", {}, title),
    ...content,
    note(`Model: ${data.model}. Revision: ${data.revision}. Software: ${packages.join(", ")}.`),
  );
}
