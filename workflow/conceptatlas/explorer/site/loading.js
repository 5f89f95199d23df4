// Loading data files. A page on disk may fetch nothing, so each is a script that calls receive().
"use strict";

const TYPED = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
};
const requested = new Map();

const pathOf = (...parts) => parts.map(encodeURIComponent).join("/");

function loadScript(path) {
  if (!requested.has(path)) {
    const script = element("script", { src: path });
    const loaded = new Promise((resolve, reject) => {
      script.onload = () => resolve(script.content);
      script.onerror = () =>
        reject(new Error(`${decodeURIComponent(path)} is missing. Copy the whole report folder.`));
    });
    requested.set(
      path,
      loaded.finally(() => script.remove()),
    );
    document.head.append(script);
  }
  return requested.get(path);
}

const loadData = (...parts) => loadScript(`${pathOf("data", ...parts)}.js`);

function receive(json) {
  document.currentScript.content = withArrays(JSON.parse(json));
}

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
