import type { State } from "@/components/StateBadge";
import type { Workload } from "@/features/workloads/api/workloads";

/** Pruning a trial, and stopping a notebook or a replica, cancel its workload, though nobody gave up on it. */
export function shownState({ kind, state, reason }: Pick<Workload, "kind" | "state" | "reason">): State {
  if (state !== "cancelled") return state;
  return kind === "notebook" || kind === "replica" ? "stopped" : reason.startsWith("Pruned: ") ? "pruned" : state;
}
