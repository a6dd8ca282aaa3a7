import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { expect, test } from "vitest";

import { choose } from "./chosen";

const picked = (files: Record<string, string>) =>
  Object.entries(files).map(([path, text]) => ({ path: `lab/${path}`, file: new File([text], path) }));

function keptByGit(files: Record<string, string>): string[] {
  const folder = mkdtempSync(join(tmpdir(), "chosen-"));
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    execFileSync("git", ["init", "--quiet"], { cwd: folder });
    const listed = execFileSync("git", ["ls-files", "-zo", "--exclude-per-directory=.gitignore"], { cwd: folder });
    return listed.toString().split("\0").filter(Boolean).sort();
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const FOLDERS = ["", "data/", "src/", "src/data/", "src/deep/", "[v1]/", "[v1]/data/"];
const TREE = Object.fromEntries(
  FOLDERS.flatMap((folder) => ["a.py", "b.log", "B.LOG", "keep.log", "#c"].map((name) => [folder + name, ""])),
);

test.each<Record<string, string>>([
  { ".gitignore": "*.log\n!keep.log\n/data/\n" },
  { ".gitignore": "\ufeff*.log\r\n# a.py\r\n\\#c\r\n", "src/.gitignore": "!b.log\n/a.py\n" },
  { ".gitignore": "data/\n!data/a.py\n", "data/.gitignore": "!*\n", "src/.gitignore": "!data/\ndeep/b.log\n" },
  { ".gitignore": "*\n!*/\n!*.py\n", "[v1]/.gitignore": "a.py\n" },
  { ".gitignore": "src/**\n!src/a.py\n**/data/*.log  \n[z-a]\n" },
])("a folder keeps what git keeps: %j", async (lists) => {
  const { name, files } = await choose(picked({ ...TREE, ...lists }));
  expect([name, files.map(({ path }) => path)]).toEqual(["lab", keptByGit({ ...TREE, ...lists })]);
});

test("a repository gives its commit, and neither its history nor a Python environment is sent", async () => {
  const commit = "0123456789".repeat(4);
  const files = { "train.py": "", "env/pyvenv.cfg": "", "env/lib/numpy.py": "", "__pycache__/a.pyc": "" };
  const git = { ".git/HEAD": "ref: refs/heads/main\n", ".git/packed-refs": `# pack\n${commit} refs/heads/main\n` };
  const chosen = await choose(picked({ ...files, ...git }));
  expect(chosen).toMatchObject({ files: [{ path: "train.py" }], leftOut: 2, head: { commit, ref: "main" } });
});
