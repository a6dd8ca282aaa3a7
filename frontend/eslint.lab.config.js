// For the scripts that JupyterLab loads as they are. No type checker sees them, so each global has to be named here.
import js from "@eslint/js";

const GLOBALS = [
  "document",
  "MutationObserver",
  "navigator",
  "performance",
  "sessionStorage",
  "setTimeout",
  "URL",
  "WebSocket",
  "window",
];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: Object.fromEntries(GLOBALS.map((name) => [name, "readonly"])) },
    rules: { eqeqeq: "error" },
  },
];
