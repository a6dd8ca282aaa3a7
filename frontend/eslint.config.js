import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

// Imports point one way: api, lib, i18n ← components ← features ← app.
// A feature may import only the features listed for it, and only ones declared above it.
const FEATURES = {
  auth: [],
  account: ["auth"],
  admin: ["auth"],
  teams: ["auth"],
  audit: ["auth", "teams"],
  projects: ["auth", "teams"],
  workloads: [],
  files: [],
  resources: ["workloads"],
  queue: ["auth", "resources"],
  usage: ["auth", "resources"],
  quotas: ["resources", "usage"],
  cluster: ["resources", "queue", "usage"],
  notices: [],
  datasets: [],
  environments: ["auth", "workloads"],
  secrets: [],
  registering: ["datasets", "environments", "workloads"],
  notebooks: ["environments", "files", "resources", "secrets", "workloads"],
  tracking: ["notebooks", "registering", "workloads"],
  jobs: ["datasets", "environments", "files", "registering", "secrets", "tracking", "workloads"],
  images: ["datasets"],
  connections: ["auth", "datasets", "workloads"],
  catalogue: ["datasets"],
  graph: ["catalogue"],
  network: ["catalogue"],
  endpoints: ["workloads"],
  monitoring: ["endpoints"],
  reports: [],
  parameters: [],
  transfers: [],
  schedules: ["parameters", "workloads"],
  runs: ["parameters", "transfers", "catalogue", "graph", "notebooks", "reports", "tracking", "workloads"],
  models: ["datasets", "endpoints", "environments", "registering", "reports", "runs", "workloads"],
  batches: ["datasets", "jobs", "models", "workloads"],
  pipelines: [
    "parameters",
    "schedules",
    "transfers",
    "catalogue",
    "datasets",
    "graph",
    "network",
    "notebooks",
    "reports",
    "runs",
    "workloads",
  ],
  sweeps: ["catalogue", "jobs", "pipelines", "registering", "runs", "tracking", "workloads"],
  home: ["auth", "projects", "datasets", "pipelines", "runs", "models", "endpoints", "jobs", "workloads"],
};

const names = Object.keys(FEATURES);
for (const [name, allowed] of Object.entries(FEATURES)) {
  const later = allowed.find((other) => !names.slice(0, names.indexOf(name)).includes(other));
  if (later) throw new Error(`Feature "${name}" may not depend on "${later}", which is not declared above it.`);
}

function forbid(files, regex) {
  const patterns = [
    { regex, message: "Imports point one way; see eslint.config.js." },
    { regex: "^\\.\\./", message: "Import from other folders with @/, so that the direction can be checked." },
  ];
  return { files, rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["src/api/schema.d.ts"] },
  js.configs.recommended,
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.recommendedTypeChecked, reactHooks.configs.flat.recommended],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-restricted-properties": [
        "error",
        { object: "crypto", property: "randomUUID", message: "It is missing over plain HTTP. Use freshId." },
        { object: "crypto", property: "subtle", message: "It is missing over plain HTTP." },
        { object: "navigator", property: "clipboard", message: "It is missing over plain HTTP. Use copyText." },
      ],
    },
  },
  forbid(["src/{api,lib,i18n}/**"], "^@/(app|features|components)/"),
  forbid(["src/components/**"], "^@/(app|features)/"),
  forbid(["src/features/**"], "^@/(app|features)/"),
  Object.entries(FEATURES).map(([name, allowed]) =>
    forbid([`src/features/${name}/**`], `^@/(app/|features/(?!(${[name, ...allowed].join("|")})/))`),
  ),
);
