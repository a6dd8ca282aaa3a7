import type { Schemas } from "@/api/client";
import { isNumeric } from "@/lib/columns";

type Field = Pick<Schemas["Field"], "name" | "type">;

export type Row = Record<string, unknown>;

export const KEY_VARIABLE = "MODELYARD_KEY";

const BREAK = " \\\n  ";
const DECIMAL = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;

/** A blank is a missing value. Text that is not of the field's type is sent as typed, for the model to judge. */
function toValue(field: Field, text: string): unknown {
  if (!text.trim()) return null;
  if (field.type === "boolean" && (text === "true" || text === "false")) return text === "true";
  return isNumeric(field) && DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function toRow(fields: Field[], textOf: (name: string) => string): Row {
  return Object.fromEntries(fields.map((field) => [field.name, toValue(field, textOf(field.name))]));
}

/** One word for a POSIX shell. Nothing is special between single quotes, except the quote itself. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** One shell word, in which each column of `files` is that file's content in base64. */
function bodyWithFiles(row: Row, files: Map<string, string>): string {
  let [word, pending] = ["", '{"rows":[{'];
  Object.entries(row).forEach(([name, value], place) => {
    const file = files.get(name);
    pending += `${place ? "," : ""}${JSON.stringify(name)}:${file === undefined ? JSON.stringify(value) : '"'}`;
    if (file !== undefined)
      [word, pending] = [`${word}${shellQuote(pending)}"$(base64 < ${shellQuote(file)} | tr -d '\\n')"`, '"'];
  });
  return word + shellQuote(`${pending}}]}`);
}

/**
 * Without a key, the command reads one from the environment. `files` names a file for each column of images. Such a
 * body goes through a pipe, because Linux allows a program's argument only 128 kB.
 */
export function curlCommand(url: string, key: string | undefined, row: Row, files = new Map<string, string>()): string {
  if (!files.size) return curlWith(url, key, "application/json", `-d ${shellQuote(JSON.stringify({ rows: [row] }))}`);
  return `printf %s ${bodyWithFiles(row, files)} |${BREAK}${curlWith(url, key, "application/json", "-d @-")}`;
}

/** `data` is curl's option for the body, already quoted. */
export function curlWith(url: string, key: string | undefined, type: string, data: string): string {
  const authorization = key ? shellQuote(`Authorization: Bearer ${key}`) : `"Authorization: Bearer $${KEY_VARIABLE}"`;
  return [`curl ${shellQuote(url)}`, `-H ${authorization}`, `-H 'Content-Type: ${type}'`, data].join(BREAK);
}
