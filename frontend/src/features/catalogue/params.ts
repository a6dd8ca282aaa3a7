import type { Params, ParamSpec } from "./types";

/** A parameter that is left out takes its default. */
export function valueOf(params: Params, spec: ParamSpec): unknown {
  return Object.hasOwn(params, spec.name) ? params[spec.name] : spec.default;
}

/** Sets a parameter, or with `undefined` leaves it out. */
export function withParam(params: Params, name: string, value: unknown): Params {
  return Object.fromEntries(Object.entries({ ...params, [name]: value }).filter(([, kept]) => kept !== undefined));
}

/** What a cleared field stores. */
export function blank(spec: ParamSpec): null | undefined {
  return spec.nullable ? null : undefined;
}

/**
 * Reads a typed number, such as `0.001` or `1e-3`. Other text is stored as it is, so that the analysis marks the
 * field and no run starts with an older value than the one on screen.
 */
export function readNumber(text: string, spec: ParamSpec): unknown {
  if (!text.trim()) return blank(spec);
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Whether the other parameters have values for which this one matters. */
export function applies(spec: ParamSpec, specs: ParamSpec[], params: Params): boolean {
  function current(name: string) {
    const other = specs.find((one) => one.name === name);
    return other && valueOf(params, other);
  }
  return (
    Object.entries(spec.when).every(([name, values]) => (values as unknown[]).includes(current(name))) &&
    Object.entries(spec.above).every(([name, bound]) => Number(current(name)) > bound)
  );
}

/** An emptied list is left out only where that means the same, or the default would come back. */
export function storedList(items: unknown[], spec: ParamSpec): unknown {
  const filledByDefault = Array.isArray(spec.default) && spec.default.length > 0;
  return items.length || (filledByDefault && !spec.nullable) ? items : blank(spec);
}

/** A stored list of records. An imported pipeline may hold anything in its place. */
export function readRecords(value: unknown): Params[] {
  const isRecord = (item: unknown) => typeof item === "object" && item !== null && !Array.isArray(item);
  return Array.isArray(value) ? value.map((item: unknown) => (isRecord(item) ? (item as Params) : {})) : [];
}
