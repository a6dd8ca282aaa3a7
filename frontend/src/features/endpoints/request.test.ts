import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { expect, test } from "vitest";

import { curlCommand, toRow } from "./request";

/** The arguments that a real shell would hand to curl. */
function argumentsOf(command: string): string[] {
  const script = `MODELYARD_KEY=from-environment; curl() { printf '%s\\0' "$@"; }; ${command}`;
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1);
}

test.each(["O'Brien", "$(echo hi) `echo hi` $HOME !!", 'back\\slash "quoted"', "two\nlines", "企鹅; *", "'''"])(
  "the text %j reaches curl unchanged",
  (text) => {
    const row = { [text]: text };
    const [url, , authorization, , , , body] = argumentsOf(curlCommand(`http://host/${text}`, "key", row));
    expect([url, authorization]).toEqual([`http://host/${text}`, "Authorization: Bearer key"]);
    expect(JSON.parse(body!)).toEqual({ rows: [row] });
  },
);

test("an image of any name and size reaches curl in base64", () => {
  const [cwd, name, content] = [mkdtempSync(join(tmpdir(), "curl-")), "-it's $(a) 猫.png", randomBytes(200_000)];
  writeFileSync(join(cwd, name), content);
  const command = curlCommand("http://host", "key", { a: "'$x", photo: null, b: 1 }, new Map([["photo", name]]));
  const body = execFileSync("sh", ["-c", `curl() { cat; }; ${command}`], { cwd, encoding: "utf8" });
  rmSync(cwd, { recursive: true });
  expect(JSON.parse(body)).toEqual({ rows: [{ a: "'$x", photo: content.toString("base64"), b: 1 }] });
});

test("without a key the command reads one from the environment", () => {
  expect(argumentsOf(curlCommand("http://host", undefined, {}))).toContain("Authorization: Bearer from-environment");
});

test.each([
  ["number", " 1.5e3 ", 1500],
  ["integer", "-3", -3],
  ["number", "", null],
  ["number", "0x10", "0x10"],
  ["number", "1e999", "1e999"],
  ["category", "007", "007"],
  ["category", "true", "true"],
  ["boolean", "false", false],
] as const)("a %s field holding %j is sent as %j", (type, text, value) => {
  expect(toRow([{ name: "x", type }], () => text)).toEqual({ x: value });
});

test("a column may be called __proto__", () => {
  expect(JSON.stringify(toRow([{ name: "__proto__", type: "text" }], () => "a"))).toBe('{"__proto__":"a"}');
});
