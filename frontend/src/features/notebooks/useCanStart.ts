import { useOffer } from "@/features/workloads/api/hardware";
import { useCanEdit } from "@/lib/project";

import { useOrigins } from "./api/entry";

/** False where a notebook would be refused, or could not be entered. `Obstacles` says why. */
export function useCanStart(): boolean {
  const member = useCanEdit();
  const offer = useOffer().data;
  const origins = useOrigins().data;
  return member && offer?.can_run_code !== false && origins?.mode !== "none";
}
