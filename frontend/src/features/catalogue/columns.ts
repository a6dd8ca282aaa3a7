import type { Column, ParamSpec, Upstream } from "./types";

export const UNKNOWN: Upstream = { columns: [], inputs: {} };

/** The columns of the input that a parameter speaks of. Analysis lists a lone input only as `columns`. */
export function columnsFor({ port }: ParamSpec, { columns, inputs }: Upstream): Column[] {
  return port && Object.keys(inputs).length ? (inputs[port] ?? []) : columns;
}

export function suiting({ types }: ParamSpec, columns: Column[]): Column[] {
  return types ? columns.filter((column) => types.includes(column.type)) : columns;
}

/** A column's name as code must spell it. SQL's quotes are always added, since any name may be a keyword. */
export function spell(name: string, language: ParamSpec["language"]): string {
  return language === "python" ? JSON.stringify(name) : `"${name.replaceAll('"', '""')}"`;
}
