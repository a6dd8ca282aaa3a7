import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

/** The time between two moments, which counts on while there is no second one. */
export function Duration({ from, to }: { from: string | null; to: string | null }) {
  const format = useFormat();
  const now = useNow(to ? 3_600_000 : 1000);
  if (!from) return "–";
  const seconds = ((to ? Date.parse(to) : now) - Date.parse(from)) / 1000;
  return format.duration(to ? seconds : Math.floor(seconds));
}
