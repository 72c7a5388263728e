import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["build/", "clients/typescript/dist/", "clients/typescript/src/schema.ts"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["node/console/**", "tests/node/console/**", "examples/tickets/page/**", "tests/examples/**"],
    languageOptions: { globals: globals.browser },
  },
  ...typescript.config({
    files: ["clients/typescript/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  }),
];
