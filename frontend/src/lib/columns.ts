import type { Schemas } from "@/api/client";

export function isNumeric({ type }: Pick<Schemas["Column"], "type">): boolean {
  return type === "integer" || type === "number";
}
