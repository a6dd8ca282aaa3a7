import type { ReactNode } from "react";

import { TextLink } from "@/components/TextLink";
import type { SweepSummary, Trial } from "@/features/sweeps/api/sweeps";
import { useProjectPaths } from "@/lib/route";

/** To the trial's job or run, if it had one. */
export function TrialLink({ sweep, trial, children }: { sweep: SweepSummary; trial: Trial; children: ReactNode }) {
  const to = useProjectPaths();
  if (!trial.workload_id) return children;
  return <TextLink to={to[sweep.kind](trial.workload_id)}>{children}</TextLink>;
}
