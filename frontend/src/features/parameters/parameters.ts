import type { Schemas } from "@/api/client";

export type Parameter = Schemas["Parameter"];
/** Values by name. The server reads each by its parameter's type, so a form may give them all as text. */
export type Arguments = Record<string, Parameter["default"]>;

export const TYPES = ["text", "integer", "number", "boolean", "date"] as const;
export const BUILT_IN = ["run_date", "run_time"] as const;

export function reference(name: string): string {
  return `\${${name}}`;
}

/** What is wrong with the name of the parameter at `index`, if anything. */
export function nameFault(parameters: Parameter[], index: number) {
  const name = parameters[index]?.name ?? "";
  if (!/^[A-Za-z_]\w{0,63}$/.test(name)) return "form";
  if (BUILT_IN.some((other) => other === name)) return "builtIn";
  return parameters.findIndex((other) => other.name === name) < index ? "twice" : null;
}

export function lacksDefault({ type, default: value }: Parameter): boolean {
  return type !== "text" && value === "";
}

/** Without the values of parameters that the pipeline no longer has. */
export function onlyDeclared(values: Arguments, parameters: Parameter[]): Arguments {
  return Object.fromEntries(Object.entries(values).filter(([name]) => parameters.some((one) => one.name === name)));
}

/** The built-in parameters that a graph's steps mention. */
export function builtInsUsed(graph: Schemas["Graph"]): string[] {
  const text = JSON.stringify(graph.nodes.map((node) => node.params));
  return BUILT_IN.filter((name) => new RegExp(`\\$\\{ *${name}\\b`).test(text));
}

/** What a run that is started by hand may set: the graph's own parameters, and the run date if a step uses it. */
export function settableIn(graph: Schemas["Graph"]): Parameter[] {
  const own = graph.parameters ?? [];
  const date: Parameter = { name: "run_date", type: "date", default: "", description: "" };
  return builtInsUsed(graph).includes(date.name) ? [...own, date] : own;
}
