import type { Knob } from "./api/sources";
import type { Dimension, Value } from "./api/sweeps";

export type Mode = "values" | "range" | "log";

/** A dimension as the form holds it, in the text that was typed. */
export interface Row {
  name: string;
  also: string[];
  mode: Mode;
  values: string[];
  low: string;
  high: string;
  step: string;
}

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const WHOLE = /^[-+]?\d+$/;

export function isNumeric(knob: Knob | undefined): boolean {
  return knob?.kind === "integer" || knob?.kind === "number";
}

export function valueText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

/** A first guess, around the value that the parameter has now. */
export function rowFor(name: string, knob?: Knob): Row {
  const row: Row = { name, also: [], mode: "values", values: [], low: "", high: "", step: "" };
  if (!knob) return row;
  if (knob.kind === "boolean") return { ...row, values: ["true", "false"] };
  if (knob.kind === "choice") return { ...row, values: (knob.choices ?? []).slice(0, 4) };
  const now = knob.value;
  if (!isNumeric(knob) || typeof now !== "number") {
    return isNumeric(knob) ? { ...row, mode: "range" } : { ...row, values: now == null ? [] : [valueText(now)] };
  }
  const within = (value: number) => Math.min(knob.maximum ?? Infinity, Math.max(knob.minimum ?? -Infinity, value));
  if (knob.kind === "integer") {
    const near =
      now < 4 ? [Math.max(now - 1, Math.min(now, 1)), now, now + 1, now + 2] : [Math.round(now / 2), now, now * 2];
    return { ...row, values: [...new Set(near.map(within))].map(String) };
  }
  const isSmall = now > 0 && now < 0.1;
  const [low, high] = isSmall ? [now / 10, now * 10] : now === 0 ? [0, 0.1] : [now / 2, now * 2].sort((a, b) => a - b);
  // With a decimal point, since a range between whole numbers would hold only those.
  const text = (value = 0) => String(Number(within(value).toPrecision(4))).replace(WHOLE, "$&.0");
  return { ...row, mode: isSmall ? "log" : "range", low: text(low), high: text(high) };
}

/** `typed` is the canvas's knob, whose kind is certain. A script's values are told by their looks. */
export function dimensionOf(row: Row, typed?: Knob): Dimension | null {
  const named = { name: row.name, also: row.also, log: row.mode === "log", integer: false };
  if (row.mode === "values") {
    return row.values.length ? { ...named, values: row.values.map((text) => parseValue(text, typed)) } : null;
  }
  const texts = [row.low, row.high, ...(row.mode === "range" && row.step.trim() ? [row.step] : [])].map((s) =>
    s.trim(),
  );
  if (!texts.every((text) => NUMBER.test(text))) return null;
  const [low, high, step] = texts.map(Number);
  const integer = typed ? typed.kind === "integer" : texts.every((text) => WHOLE.test(text));
  return { ...named, low, high, step, integer };
}

function parseValue(text: string, typed?: Knob): Value {
  if (text === "null") return null;
  if (typed && !isNumeric(typed) && !["boolean", "columns", "choices"].includes(typed.kind)) return text;
  if (text === "true" || text === "false") return text === "true";
  if (NUMBER.test(text) && !/^0\d/.test(text) && Number.isFinite(Number(text))) return Number(text);
  try {
    return text.startsWith("[") ? (JSON.parse(text) as Value) : typed?.kind.endsWith("s") ? [text] : text;
  } catch {
    return text;
  }
}

/** How many values it has: Infinity for a continuous range. */
export function sizeOf({ values, low, high, step, integer }: Dimension): number {
  if (values) return values.length;
  return step || integer ? Math.max(0, Math.floor(((high ?? 0) - (low ?? 0)) / (step || 1) + 1e-9) + 1) : Infinity;
}
