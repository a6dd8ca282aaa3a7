import { Button, SegmentedControl } from "@mantine/core";
import { useEffect, useMemo } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Section } from "@/components/Section";
import { useTrackedRuns } from "@/features/tracking/api/runs";
import { placed } from "@/features/tracking/chosen";
import { isSystem, metricNames } from "@/features/tracking/metrics";
import { isActive, useWorkload } from "@/features/workloads/api/workloads";
import { useChoice } from "@/lib/choice";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { MetricCharts } from "./curves/MetricCharts";
import { SystemCharts } from "./curves/SystemCharts";

const MOST = 10;

interface Props {
  workloadId: string;
  /** The page draws the curves itself, so only the use of hardware is shown. */
  withoutMetrics?: boolean;
}

/** What a job or a pipeline's run has tracked, with a way to its page. Nothing is shown until there is something. */
export function TrackedRunPanel({ workloadId, withoutMetrics }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const workload = useWorkload(workloadId).data;
  const expected = workload !== undefined && isActive(workload);
  const query = { workload_id: workloadId, order: ["started_at"], limit: MOST };
  const { data, refetch } = useTrackedRuns(useProjectId(), query, { expected });
  // What was logged in the last moments must not wait for the next slow refresh.
  useEffect(() => void refetch({ cancelRefetch: false }), [expected, refetch]);

  const runs = useMemo(() => {
    const found = data?.items ?? [];
    return placed(
      found.map(({ id }) => id),
      found,
    );
  }, [data]);
  const names = metricNames(runs);
  const views = (["metrics", "system"] as const).filter((view) =>
    view === "system" ? names.some(isSystem) : !withoutMetrics && !names.every(isSystem),
  );
  const [view, setView] = useChoice("tracked", views, views[0] ?? "metrics");
  if (!data || !runs[0]) return null;
  return (
    <Section
      title={t("tracking.panel")}
      description={names.length === 0 && t("tracking.panelEmpty")}
      actions={
        <>
          {views.length > 1 && (
            <SegmentedControl
              size="xs"
              data={views.map((value) => ({ value, label: t(`tracking.tabs.${value}`) }))}
              value={view}
              onChange={setView}
            />
          )}
          <Button
            component={Link}
            to={data.count > 1 ? to.trackedRuns({ workload: workloadId }) : to.trackedRun(runs[0].id)}
            variant="default"
            size="xs"
          >
            {t("tracking.open", { count: data.count })}
          </Button>
        </>
      }
      flush={views.length === 0}
    >
      {views.length > 0 && (view === "system" ? <SystemCharts runs={runs} /> : <MetricCharts runs={runs} />)}
    </Section>
  );
}
