import type { State } from "@/components/StateBadge";
import type { Workload } from "@/features/workloads/api/workloads";

/** A sweep prunes a trial, and a notebook is stopped, by cancelling its workload. Nobody gave up on either. */
export function shownState({ kind, state, reason }: Pick<Workload, "kind" | "state" | "reason">): State {
  if (state !== "cancelled") return state;
  return kind === "notebook" ? "stopped" : reason.startsWith("Pruned: ") ? "pruned" : state;
}
