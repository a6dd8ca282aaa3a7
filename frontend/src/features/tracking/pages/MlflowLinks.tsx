/** The links that MLflow's client prints, such as /mlflow/#/experiments/E/runs/R. They name no project. */
import { Navigate, useLocation, useParams } from "react-router";

import { Loaded } from "@/components/Loaded";
import { useExperiment } from "@/features/tracking/api/experiments";
import { useTrackedRun } from "@/features/tracking/api/runs";
import { paths, projectPaths } from "@/lib/paths";

/** Moves the ids out of the fragment, which a login would lose. */
export function MlflowLink() {
  const [, experiment, run] = /^#\/experiments\/(\w+)(?:\/runs\/(\w+))?/.exec(useLocation().hash) ?? [];
  const to = run ? paths.anyTrackedRun(run) : experiment ? paths.anyExperiment(experiment) : paths.root;
  return <Navigate to={to} replace />;
}

export function FindExperiment() {
  return (
    <Loaded query={useExperiment(useParams().experimentId ?? "")} page>
      {({ id, project_id }) => <Navigate to={projectPaths(project_id).experiment(id)} replace />}
    </Loaded>
  );
}

export function FindTrackedRun() {
  return (
    <Loaded query={useTrackedRun(useParams().trackedRunId ?? "")} page>
      {({ id, project_id }) => <Navigate to={projectPaths(project_id).trackedRun(id)} replace />}
    </Loaded>
  );
}
