import type { TrackedRun } from "./api/runs";

export type Metric = TrackedRun["metrics"][string];

const SYSTEM = "system/";
const WORKER = /\/worker-(\d+)$/;

export const byName = new Intl.Collator("en", { numeric: true }).compare;

export function isSystem(name: string): boolean {
  return name.startsWith(SYSTEM);
}

/** A key may be any text, even "constructor". */
export function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

export function metricNames(runs: Pick<TrackedRun, "metrics">[]): string[] {
  return [...new Set(runs.flatMap((run) => Object.keys(run.metrics)))].sort(byName);
}

/** `system/cpu_cores/worker-1` measures `cpu_cores` on worker 1. */
export function systemMetric(name: string): { measure: string; worker: number | null } {
  const worker = WORKER.exec(name)?.[1];
  return { measure: name.slice(SYSTEM.length).replace(WORKER, ""), worker: worker ? Number(worker) : null };
}

/** A value that JSON cannot hold comes as text. */
export function valueText(value: number | string | null | undefined, measure: (value: number) => string): string {
  if (value == null) return "–";
  return typeof value === "number" ? measure(value) : value.replace("Infinity", "∞").replace("-", "−");
}
