import { Box, Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useCatalogue } from "@/features/catalogue/api/catalogue";
import type { Catalogue } from "@/features/catalogue/types";
import { titleOf } from "@/features/graph/ports";
import { RunArguments } from "@/features/parameters/components/RunArguments";
import { RunFindings } from "@/features/reports/components/Findings";
import { type Run, useRun } from "@/features/runs/api/runs";
import { Curves } from "@/features/runs/components/Curves";
import { NodeDrawer } from "@/features/runs/components/NodeDrawer";
import { RunActions } from "@/features/runs/components/RunActions";
import { RunGraph } from "@/features/runs/components/RunGraph";
import { RunStatus } from "@/features/runs/components/RunStatus";
import { RunSteps } from "@/features/runs/components/RunSteps";
import { RunWarnings } from "@/features/runs/components/RunWarnings";
import { TrackedRunPanel } from "@/features/tracking/components/TrackedRunPanel";
import { Transfers } from "@/features/transfers/components/Transfers";
import { RunTime } from "@/features/workloads/components/RunTime";
import { FailureNote } from "@/features/workloads/components/FailureNote";
import { Gpus } from "@/features/workloads/components/Gpus";
import { Log } from "@/features/workloads/components/Log";
import { Waiting } from "@/features/workloads/components/Waiting";
import { Workers } from "@/features/workloads/components/Workers";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function RunPage() {
  const query = useRun(useRouteParam("runId"));
  return (
    <Loaded query={useCatalogue()} page>
      {(catalogue) => (
        <Loaded query={query} page>
          {(run) => <RunView key={run.id} run={run} catalogue={catalogue} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function RunView({ run, catalogue }: { run: Run; catalogue: Catalogue }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [search, setSearch] = useSearchParams();
  const open = (node: string | null) => {
    const others = Object.fromEntries([...search].filter(([name]) => name !== "node"));
    setSearch(node ? { ...others, node } : others, { replace: true, preventScrollReset: true });
  };
  const title = (node: string) => titleOf(catalogue, run.graph, node);
  return (
    <Page
      title={run.name}
      badge={<StateBadge state={run.state} size="lg" />}
      parent={{ label: t("nav.runs"), to: to.runs }}
      actions={<RunActions run={run} />}
      description={
        <Facts>
          {t("runs.startedBy", { name: run.owner })}
          <TimeAgo time={run.created_at} />
          {run.started_at && <RunTime workload={run} />}
          {run.up_to && t("steps.upTo", { title: title(run.up_to) })}
          {run.attempt > 1 && t("runs.attempt", { number: run.attempt })}
          {run.gpus > 0 && <Gpus workload={run} />}
          <TextLink to={to.job(run.id)}>{t("jobs.details")}</TextLink>
        </Facts>
      }
    >
      <Box
        display="grid"
        style={{ gridTemplateColumns: "minmax(0, 1fr) minmax(0, 1.85fr)", gap: 16, alignItems: "start" }}
      >
        <RunGraph run={run} catalogue={catalogue} onOpen={open} />
        <Stack>
          <Waiting workload={run} />
          {run.state !== "failed" && <FailureNote workload={run} />}
          <RunStatus run={run} titleOf={title} />
          <RunWarnings run={run} titleOf={title} />
          <RunFindings runId={run.id} results={run.results} titleOf={title} />
          <RunSteps run={run} titleOf={title} onOpen={open} />
          <RunArguments graph={run.graph} />
          <Transfers run={run} />
          <Curves run={run} titleOf={title} />
          <TrackedRunPanel workloadId={run.id} withoutMetrics />
          <Workers workload={run} />
          <Log title={t("log.title")} workloadId={run.id} />
        </Stack>
      </Box>
      <NodeDrawer run={run} node={search.get("node")} titleOf={title} onClose={() => open(null)} />
    </Page>
  );
}
