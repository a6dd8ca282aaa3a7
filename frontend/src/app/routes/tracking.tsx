import { CompareRunsPage } from "@/features/tracking/pages/CompareRunsPage";
import { ExperimentPage } from "@/features/tracking/pages/ExperimentPage";
import { ExperimentsPage } from "@/features/tracking/pages/ExperimentsPage";
import { FindExperiment, FindTrackedRun, MlflowLink } from "@/features/tracking/pages/MlflowLinks";
import { TrackedRunPage } from "@/features/tracking/pages/TrackedRunPage";
import { TrackedRunsPage } from "@/features/tracking/pages/TrackedRunsPage";

import type { Routes } from "./routes";

export const tracking: Routes = {
  open: [{ path: "mlflow/*", Component: MlflowLink }],
  user: [
    { path: "experiments/:experimentId", Component: FindExperiment },
    { path: "tracked-runs/:trackedRunId", Component: FindTrackedRun },
  ],
  project: [
    { path: "experiments", Component: ExperimentsPage },
    { path: "experiments/:experimentId", Component: ExperimentPage },
    { path: "tracked-runs", Component: TrackedRunsPage },
    { path: "tracked-runs/compare", Component: CompareRunsPage },
    { path: "tracked-runs/:trackedRunId", Component: TrackedRunPage },
  ],
};
