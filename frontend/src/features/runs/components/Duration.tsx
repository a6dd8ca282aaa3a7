import type { Schemas } from "@/api/client";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

export function Duration({ run: { started_at, finished_at } }: { run: Schemas["RunOut"] }) {
  const format = useFormat();
  const now = useNow(finished_at ? 3_600_000 : 1000);
  if (!started_at) return "–";
  const seconds = ((finished_at ? Date.parse(finished_at) : now) - Date.parse(started_at)) / 1000;
  return format.duration(finished_at ? seconds : Math.floor(seconds));
}
