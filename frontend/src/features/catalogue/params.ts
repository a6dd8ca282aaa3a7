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
