/** A column of the run table is written `KIND.NAME`, as the server's export takes it. */

import type { Schemas } from "@/api/client";

import type { TrackedRun } from "./api/runs";
import { byName, isSystem, own } from "./metrics";

export type Keys = Schemas["TrackedKeys"];

const KINDS = ["metrics", "min", "max", "params", "tags"] as const;
const BY_DEFAULT = 3;
const LONG_NUMBER = 12;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export type Kind = (typeof KINDS)[number];

export function partsOf(column: string): { kind: Kind; name: string } | null {
  const kind = KINDS.find((each) => column.startsWith(`${each}.`));
  return kind ? { kind, name: column.slice(kind.length + 1) } : null;
}

export function cellOf(run: TrackedRun, { kind, name }: { kind: Kind; name: string }) {
  if (kind === "params" || kind === "tags") return own(run[kind], name);
  return own(run.metrics, name)?.[kind === "metrics" ? "last" : kind];
}

/** A long fraction, as a sweep draws them, is cut to five digits. Any other text stays as it was logged. */
export function shortened(text: string): string {
  const long = text.length > LONG_NUMBER && /^-?(0|[1-9]\d{0,4})\.\d+(e[+-]?\d+)?$/.test(text);
  return long ? String(Number(Number(text).toPrecision(5))) : text;
}

export function allColumns({ metrics, params, tags }: Keys): string[] {
  const named = (kinds: Kind[], names: string[]) => names.flatMap((name) => kinds.map((kind) => `${kind}.${name}`));
  const sorted = metrics.toSorted((a, b) => Number(isSystem(a)) - Number(isSystem(b)) || byName(a, b));
  return [
    ...named(["params"], params.toSorted(byName)),
    ...named(["metrics", "min", "max"], sorted),
    ...named(["tags"], tags.toSorted(byName)),
  ];
}

/** A few of the parameters that differ between the runs, and a few metrics, with those of validation first. */
export function defaultColumns({ metrics, params, varying }: Keys): string[] {
  const held = (name: string) => Number(/(^|[/_.])(val|test|eval)/i.test(name));
  const scores = metrics.filter((name) => !isSystem(name)).sort((a, b) => held(b) - held(a) || byName(a, b));
  const telling = (varying.length > 0 ? varying : params).toSorted(byName);
  return [
    ...telling.slice(0, BY_DEFAULT).map((name) => `params.${name}`),
    ...scores.slice(0, BY_DEFAULT).map((name) => `metrics.${name}`),
  ];
}

/** The columns that an address or the browser has kept, if it is a list of them. */
export function parseColumns(text: string | null): string[] | null {
  try {
    const given: unknown = JSON.parse(text ?? "");
    if (!Array.isArray(given)) return null;
    return [...new Set(given.filter((each): each is string => typeof each === "string" && partsOf(each) !== null))];
  } catch {
    return null;
  }
}

function quoted(text: string, mark: string): string {
  return mark + text.replaceAll(mark, mark + mark) + mark;
}

function field({ kind, name }: { kind: Kind; name: string }): string {
  return `${kind}.${/^[a-z_]\w*$/i.test(name) ? name : quoted(name, "`")}`;
}

/** `-metrics.val loss`, as an address has it, in the filter's language. */
export function ordering(order: string): string {
  const column = order.replace(/^-/, "");
  const parts = partsOf(column);
  return `${parts ? field(parts) : column} ${column === order ? "ASC" : "DESC"}`;
}

export const OPERATORS = ["=", "!=", "<", "<=", ">", ">=", "contains"] as const;

export type Operator = (typeof OPERATORS)[number];

export function operatorsOf(kind: Kind): readonly Operator[] {
  if (kind === "params") return OPERATORS;
  return kind === "tags" ? ["=", "!=", "contains"] : OPERATORS.slice(0, -1);
}

/** One condition in the filter's language, or null if it needs a number and has none. */
export function condition({ kind, name }: { kind: Kind; name: string }, operator: Operator, value: string) {
  const subject = field({ kind, name });
  if (operator === "contains") return `${subject} ILIKE ${quoted(`%${value}%`, "'")}`;
  if (kind !== "tags" && NUMBER.test(value.trim())) return `${subject} ${operator} ${value.trim()}`;
  const asText = (kind === "params" || kind === "tags") && (operator === "=" || operator === "!=");
  return asText ? `${subject} ${operator} ${quoted(value, "'")}` : null;
}
