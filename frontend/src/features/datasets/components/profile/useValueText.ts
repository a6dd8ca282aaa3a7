import type { Schemas } from "@/api/client";
import { useFormat } from "@/lib/useFormat";

/** Writes one of a column's bounds or averages. */
export function useValueText({ type }: Schemas["ColumnProfile"]) {
  const format = useFormat();
  return (value: number | string | null | undefined) => {
    if (typeof value !== "string") return format.measure(value);
    if (type === "date") return value.slice(0, 10);
    return type === "datetime" ? value.slice(0, 16).replace("T", " ") : value;
  };
}
