import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", "results/", "resources/", ".snakemake/"] },
  {
    files: ["workflow/**/*.js"],
    rules: js.configs.recommended.rules,
    languageOptions: { globals: globals.browser },
  },
];
