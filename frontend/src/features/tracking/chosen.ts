/** A choice of runs is a list of ids in which "" is a free place, so that a run keeps its colour when others leave. */

import type { TrackedRun } from "./api/runs";

export function parseChoice(text: string | null): string[] {
  const ids = text ? text.split(",") : [];
  return ids.map((id, place) => (ids.indexOf(id) === place ? id : ""));
}

export function withRuns(choice: string[], ids: string[], most: number): string[] {
  const next = [...choice];
  for (const id of ids) {
    const free = next.includes("") ? next.indexOf("") : next.length;
    if (!next.includes(id) && free < most) next[free] = id;
  }
  return next;
}

export function withoutRuns(choice: string[], ids: string[]): string[] {
  const next = choice.map((id) => (ids.includes(id) ? "" : id));
  return next.slice(0, next.findLastIndex(Boolean) + 1);
}

export type Placed = TrackedRun & { place: number; label: string };

/** The runs in the order of the choice. Those that share a name are told apart by the start of their ids. */
export function placed(choice: string[], runs: TrackedRun[]): Placed[] {
  const found = choice.flatMap((id, place) => runs.filter((run) => run.id === id).map((run) => ({ ...run, place })));
  return found.map((run) => {
    const shared = found.some((other) => other !== run && other.name === run.name);
    return { ...run, label: shared ? `${run.name} · ${run.id.slice(0, 4)}` : run.name };
  });
}
