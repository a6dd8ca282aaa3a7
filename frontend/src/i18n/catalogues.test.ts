import { expect, test } from "vitest";

import en from "./en";
import zh from "./zh";

function flatten(tree: object, prefix = ""): [string, string][] {
  return Object.entries(tree).flatMap(([key, value]: [string, unknown]) =>
    typeof value === "string" ? [[prefix + key, value]] : flatten(value as object, `${prefix}${key}.`),
  );
}

/** Each key's placeholders. Chinese has one plural form, so English's singular stands or falls with its plural. */
function placeholders(catalogue: object): Record<string, string[]> {
  const entries = flatten(catalogue).filter(([key]) => !key.endsWith("_one"));
  return Object.fromEntries(entries.map(([key, text]) => [key, [...(text.match(/{{.*?}}/g) ?? [])].sort()]));
}

test("both languages have the same keys and placeholders", () => {
  expect(placeholders(zh)).toEqual(placeholders(en));
});

test("every English plural has a singular", () => {
  const keys = flatten(en).map(([key]) => key);
  const stems = (suffix: string) => keys.filter((key) => key.endsWith(suffix)).map((key) => key.replace(suffix, ""));
  expect(stems("_one")).toEqual(stems("_other"));
});

test("no text is empty", () => {
  expect([...flatten(en), ...flatten(zh)].filter(([, text]) => !text.trim())).toEqual([]);
});
