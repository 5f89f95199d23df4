// Loading data files. A page on disk may fetch nothing, so each is a script that calls receive().
import { element } from "./elements.js";
import { askWidget, isInNotebook } from "./notebook.js";

const TYPED = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
};
const requested = new Map();

/** A file that failed is asked for again the next time. */
export function loadScript(path) {
  if (!requested.has(path)) {
    requested.set(path, runScript(path));
    requested.get(path).catch(() => requested.delete(path));
  }
  return requested.get(path);
}

async function runScript(path) {
  const missing = new Error(`${path} is missing. Copy the whole report folder.`);
  let src = path.split("/").map(encodeURIComponent).join("/");
  if (isInNotebook) {
    const content = await askWidget(path);
    if (!content) throw missing;
    src = URL.createObjectURL(new Blob([content], { type: "text/javascript" }));
  }
  const script = element("script", { src });
  return new Promise((resolve, reject) => {
    script.onload = () => resolve(script.content);
    script.onerror = () => reject(missing);
    document.head.append(script);
  }).finally(() => {
    script.remove();
    URL.revokeObjectURL(src);
  });
}

export const loadData = (...parts) => loadScript(`data/${parts.join("/")}.js`);

window.receive = (json) => (document.currentScript.content = withArrays(JSON.parse(json)));

function withArrays(value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  if (!value.typed) {
    return Object.fromEntries(Object.entries(value).map(([key, at]) => [key, withArrays(at)]));
  }
  const binary = atob(value.base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new TYPED[value.typed](bytes.buffer);
}
