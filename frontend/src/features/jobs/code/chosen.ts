import ignore, { type Ignore } from "ignore";

import type { Entry } from "@/features/datasets/transfer/payload";

/** What the user picked, as a job's code. */
export interface Chosen {
  name: string;
  files: Entry[];
  leftOut: number;
  /** Of a folder that is the top of a repository. */
  head: { commit: string; ref: string } | null;
}

const NEVER = new Set([".git", "__pycache__", ".ipynb_checkpoints", ".DS_Store"]);
const ENVIRONMENT_SIGN = /(?:^|\/)(?:pyvenv\.cfg|conda-meta\/history)$/;
const COMMIT = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

/** The paths of a folder's files start with its name, which is taken off. */
export async function choose(picked: Entry[]): Promise<Chosen> {
  const tops = new Set(picked.map(({ path }) => path.split("/")[0]!));
  const [name = ""] = [...tops].sort();
  const isFolder = tops.size === 1 && picked.every(({ path }) => path.includes("/"));
  const all = new Map(picked.map(({ path, file }) => [isFolder ? path.slice(name.length + 1) : path, file]));
  const ignored = await ignoredBy(all);
  const environments = [...all.keys()]
    .filter((path) => ENVIRONMENT_SIGN.test(path))
    .map((path) => `${path.replace(ENVIRONMENT_SIGN, "")}/`);
  const candidates = [...all].filter(([path]) => !path.split("/").some((part) => NEVER.has(part)));
  const files = candidates
    .filter(([path]) => !environments.some((folder) => path.startsWith(folder)) && !ignored(path))
    .map(([path, file]) => ({ path, file }))
    .sort((one, other) => (one.path < other.path ? -1 : 1));
  return { name, files, leftOut: candidates.length - files.length, head: await headOf(all) };
}

/** Every .gitignore's patterns, rewritten for the top folder. The deeper ones come later, and so win. */
async function ignoredBy(all: Map<string, File>): Promise<(path: string) => boolean> {
  const rules: Ignore = ignore({ ignorecase: false, allowRelativePaths: true });
  const lists = [...all.keys()].filter((path) => /(^|\/)\.gitignore$/.test(path));
  lists.sort((one, other) => one.split("/").length - other.split("/").length);
  for (const path of [".git/info/exclude", ...lists]) {
    const folder = lists.includes(path) ? path.slice(0, -".gitignore".length) : "";
    // git does not read the list of a folder that it ignores.
    if (folder && rules.ignores(folder)) continue;
    for (const line of ((await all.get(path)?.text()) ?? "").split(/\r?\n/)) {
      try {
        rules.add(rebased(line, folder));
      } catch {
        // As in git, a malformed pattern matches nothing.
      }
    }
  }
  return (path) => rules.ignores(path);
}

function rebased(line: string, folder: string): string {
  if (!folder || !line.trim() || line.startsWith("#")) return line;
  const negated = line.startsWith("!");
  const pattern = negated ? line.slice(1) : line;
  const anchored = pattern.trimEnd().slice(0, -1).includes("/");
  const start = folder.replace(/[[*?\\]/g, "\\$&");
  return `${negated ? "!" : ""}/${start}${anchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

async function headOf(all: Map<string, File>): Promise<Chosen["head"]> {
  const read = async (path: string) => ((await all.get(`.git/${path}`)?.text()) ?? "").trim();
  const head = await read("HEAD");
  const ref = head.startsWith("ref: ") ? head.slice("ref: ".length) : "";
  const packed = (await read("packed-refs")).split("\n").find((line) => line.endsWith(` ${ref}`));
  const commit = ref ? (await read(ref)) || (packed?.split(" ")[0] ?? "") : head;
  return COMMIT.test(commit) ? { commit, ref: ref.replace("refs/heads/", "") } : null;
}

/** The files and folders at the top that weigh most. */
export function heaviest(files: Entry[], weight: (entry: Entry) => number): string[] {
  const totals = new Map<string, number>();
  for (const entry of files) {
    const top = entry.path.replace(/\/.*/s, "/");
    totals.set(top, (totals.get(top) ?? 0) + weight(entry));
  }
  return [...totals.keys()].sort((one, other) => totals.get(other)! - totals.get(one)!).slice(0, 3);
}
