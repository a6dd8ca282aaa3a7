import { Badge, Button, Menu } from "@mantine/core";
import { IconPin, IconPinnedOff } from "@tabler/icons-react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { OpenInNotebook } from "@/features/notebooks/components/OpenInNotebook";
import { RegisterOutputButton } from "@/features/registering/components/RegisterOutputButton";
import {
  type TrackedRunDetail,
  useChangeRun,
  useDeleteRuns,
  useRestoreRuns,
  useTrackedRun,
} from "@/features/tracking/api/runs";
import { placed } from "@/features/tracking/chosen";
import { MetricCharts } from "@/features/tracking/components/curves/MetricCharts";
import { SystemCharts } from "@/features/tracking/components/curves/SystemCharts";
import { ManageMenu } from "@/features/tracking/components/ManageMenu";
import { Histograms } from "@/features/tracking/components/media/Histograms";
import { Images } from "@/features/tracking/components/media/Images";
import { Artifacts } from "@/features/tracking/components/run/Artifacts";
import { Overview } from "@/features/tracking/components/run/Overview";
import { TrashNote } from "@/features/tracking/components/TrashNote";
import { ViewTabs } from "@/features/tracking/components/ViewTabs";
import { Duration } from "@/features/workloads/components/Duration";
import { useProjectPaths, useRouteParam } from "@/lib/route";

const SWEEP_TAG = "modelyard.sweep";

export function TrackedRunPage() {
  return (
    <Loaded query={useTrackedRun(useRouteParam("trackedRunId"))} page>
      {(run) => <RunView key={run.id} run={run} />}
    </Loaded>
  );
}

function RunView({ run }: { run: TrackedRunDetail }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const change = useChangeRun(run.id);
  const keep = useChangeRun(run.id, { inlineError: false });
  const remove = useDeleteRuns(run.project_id);
  const runs = useMemo(() => placed([run.id], [run]), [run]);
  const restore = useRestoreRuns(run.project_id);
  const { workload, parent, kept } = run;
  const sweep = run.tags[SWEEP_TAG];
  const erase = (for_good: boolean) =>
    remove.mutate({ ids: [run.id], for_good }, { onSuccess: () => void navigate(experiment) });
  const experiment = to.experiment(run.experiment.id);
  const ofPipeline = workload?.kind === "run";
  return (
    <Page
      title={run.name}
      badge={
        <>
          <StateBadge state={run.status} size="lg" />
          {kept && (
            <Badge size="lg" flex="none">
              {t("tracking.kept")}
            </Badge>
          )}
        </>
      }
      parent={{ label: run.experiment.name, to: experiment }}
      description={
        <Facts>
          {t("runs.startedBy", { name: run.owner })}
          <TimeAgo time={run.started_at} />
          <Duration from={run.started_at} to={run.ended_at} />
          {sweep && <TextLink to={to.sweep(encodeURIComponent(sweep))}>{t("tracking.inSweep")}</TextLink>}
          {parent && <TextLink to={to.trackedRun(parent.id)}>{t("tracking.childOf", { name: parent.name })}</TextLink>}
          {run.children > 0 && (
            <TextLink to={to.trackedRuns({ parent: run.id })}>
              {t("tracking.children", { count: run.children })}
            </TextLink>
          )}
        </Facts>
      }
      actions={
        <>
          {!run.deleted_at && <OpenInNotebook source={{ kind: "tracked_run", id: run.id }} />}
          {/* A pipeline's artifacts are tables. Its models reach the registry from the canvas. */}
          {run.artifacts > 0 && !ofPipeline && <RegisterOutputButton trackedRunId={run.id} />}
          {workload && (
            <Button component={Link} to={ofPipeline ? to.run(workload.id) : to.job(workload.id)} variant="default">
              {t(ofPipeline ? "tracking.openPipelineRun" : "tracking.openJob")}
            </Button>
          )}
          {!run.deleted_at && (
            <ManageMenu
              name={run.name}
              renaming={change}
              onRename={(name, onSuccess) => change.mutate({ name }, { onSuccess })}
              onDelete={() => erase(false)}
            >
              <Menu.Item
                leftSection={kept ? <IconPinnedOff size={15} /> : <IconPin size={15} />}
                onClick={() => keep.mutate({ kept: !kept })}
              >
                {t(kept ? "tracking.unkeep" : "tracking.keep")}
              </Menu.Item>
            </ManageMenu>
          )}
        </>
      }
    >
      {run.deleted_at && (
        <TrashNote name={run.name} onRestore={() => restore.mutate([run.id])} onErase={() => erase(true)} />
      )}
      <ViewTabs
        forgets={["search", "page"]}
        views={[
          { name: "curves", content: <MetricCharts runs={runs} /> },
          { name: "overview", content: <Overview run={run} /> },
          { name: "system", content: <SystemCharts runs={runs} /> },
          { name: "images", count: run.images, content: <Images runs={runs} /> },
          { name: "histograms", content: <Histograms run={run} /> },
          { name: "artifacts", count: run.artifacts, content: <Artifacts run={run} /> },
        ]}
      />
    </Page>
  );
}
