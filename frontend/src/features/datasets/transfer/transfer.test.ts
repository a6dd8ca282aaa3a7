import { execFileSync } from "node:child_process";
import zlib from "node:zlib";

import { expect, test } from "vitest";

import { crc32 } from "./crc32";
import { payloadOf } from "./payload";

const entry = (path: string, text: string) => ({ path, file: new File([text], path.split("/").at(-1)!) });

test("the checksum is the one that gzip writes", () => {
  const bytes = Uint8Array.from({ length: 5000 }, (_, index) => (index * index) % 256);
  const packed = zlib.gzipSync(bytes);
  expect(crc32(bytes.subarray(9), crc32(bytes.subarray(0, 9)))).toBe(packed.readUInt32LE(packed.length - 8));
});

test("one file is sent as it is", async () => {
  const payload = payloadOf([entry("a.csv", "a,b\n")], "files");
  expect([payload.filename, await payload.slice(1, 3).text()]).toEqual(["a.csv", ",b"]);
});

test("a folder's chunks join into an archive that tar reads", async () => {
  // Names of 90 and 91 bytes lie on either side of where a record's length gains a digit.
  const names = ["pets/a.txt", "pets/b/empty", ...[83, 84, 200].map((length) => `pets/é${"x".repeat(length)}`)];
  const texts = ["1".repeat(512), "", "2".repeat(700), "3", "4"];
  const payload = payloadOf(names.map((name, index) => entry(name, texts[index]!)).reverse(), "files");
  const starts = Array.from({ length: Math.ceil(payload.size / 300) }, (_, index) => 300 * index);
  const whole = new Blob(starts.map((start) => payload.slice(start, Math.min(start + 300, payload.size))));
  const options = { input: new Uint8Array(await whole.arrayBuffer()), env: { ...process.env, LC_ALL: "C.UTF-8" } };
  expect([payload.filename, whole.size]).toEqual(["pets.tar", payload.size]);
  expect(execFileSync("tar", ["-tf", "-"], options).toString().trim().split("\n")).toEqual(names);
  expect(execFileSync("tar", ["-xOf", "-"], options).toString()).toBe(texts.join(""));
});
