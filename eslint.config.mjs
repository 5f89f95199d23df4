import { readdirSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const SITE = "workflow/conceptatlas/explorer/site";
const LINTED = ["audit_view.js", "health_view.js", "proof_view.js"];

// The explorer opens from disk, so its scripts share one scope in place of imports.
function declaredOutside(script) {
  const others = readdirSync(SITE).filter((name) => name.endsWith(".js") && name !== script);
  const text = others.map((name) => readFileSync(`${SITE}/${name}`, "utf8")).join("\n");
  const names = text.matchAll(/^(?:async function|function|class|const|let) (\w+)/gm);
  return Object.fromEntries([...names].map(([, name]) => [name, "readonly"]));
}

export default [
  { ignores: [`${SITE}/*.js`, ...LINTED.map((script) => `!${SITE}/${script}`)] },
  ...LINTED.map((script) => ({
    files: [`${SITE}/${script}`],
    rules: js.configs.recommended.rules,
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.browser, ...declaredOutside(script) },
    },
  })),
];
