import type { Workload } from "@/features/workloads/api/workloads";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

/** How long a workload has been on a node, over all of its attempts. It stands still while the workload waits. */
export function RunTime({ workload: { attempts } }: { workload: Pick<Workload, "attempts"> }) {
  const format = useFormat();
  const live = attempts.some((attempt) => !attempt.ended_at);
  const now = useNow(live ? 1000 : 3_600_000);
  if (!attempts.length) return "–";
  // Workers start together, so an attempt lasts as long as its slowest.
  const spans = new Map<number, number>();
  for (const { number, created_at, ended_at } of attempts) {
    const span = (ended_at ? Date.parse(ended_at) : now) - Date.parse(created_at);
    spans.set(number, Math.max(span, spans.get(number) ?? 0));
  }
  const seconds = [...spans.values()].reduce((sum, span) => sum + span) / 1000;
  return <span style={{ whiteSpace: "nowrap" }}>{format.duration(live ? Math.floor(seconds) : seconds)}</span>;
}
