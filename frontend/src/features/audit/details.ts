import type { Schemas } from "@/api/client";

const INSTANT = /^\d{4}-\d\d-\d\dT/;

/** An entry's details on one line. Those of a quota are pairs: what it was, and what it is. */
export function describeDetails(
  { action, details }: Pick<Schemas["AuditEntryOut"], "action" | "details">,
  dateTime: (time: string) => string,
): string {
  function text(name: string, value: unknown): string {
    if (value === null) return "—";
    if (typeof value === "string") return name.endsWith("_at") && INSTANT.test(value) ? dateTime(value) : value;
    if (action === "quota.set" && Array.isArray(value)) return value.map((each) => text(name, each)).join(" → ");
    return JSON.stringify(value);
  }
  return Object.entries(details)
    .filter(([, value]) => value !== null && value !== "")
    .map(([name, value]) => `${name.replaceAll("_", " ")}: ${text(name, value)}`)
    .join(" · ");
}
