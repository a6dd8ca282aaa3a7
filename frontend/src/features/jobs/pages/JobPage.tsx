import { Box, Button, Stack, Tabs } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";
import { type Job, useJob } from "@/features/jobs/api/jobs";
import { Attempts } from "@/features/jobs/components/Attempts";
import { CodeBrowser } from "@/features/jobs/components/CodeBrowser";
import { Given } from "@/features/jobs/components/Given";
import { JobActions } from "@/features/jobs/components/JobActions";
import { Outputs } from "@/features/jobs/components/Outputs";
import { Remark } from "@/features/jobs/components/Remark";
import { Request } from "@/features/jobs/components/Request";
import { shownState } from "@/features/jobs/shownState";
import { useKindName } from "@/features/jobs/useKindName";
import { TrackedRunPanel } from "@/features/tracking/components/TrackedRunPanel";
import { useWorkload, type Workload } from "@/features/workloads/api/workloads";
import { CancelButton } from "@/features/workloads/components/CancelButton";
import { FailureNote } from "@/features/workloads/components/FailureNote";
import { RunTime } from "@/features/workloads/components/RunTime";
import { Log } from "@/features/workloads/components/Log";
import { Waiting } from "@/features/workloads/components/Waiting";
import { Workers } from "@/features/workloads/components/Workers";
import { useProjectPaths, useRouteParam } from "@/lib/route";

/** Any workload, of whatever kind. */
export function JobPage() {
  return (
    <Loaded query={useWorkload(useRouteParam("jobId"))} page>
      {(workload) => <JobView key={workload.id} workload={workload} />}
    </Loaded>
  );
}

function JobView({ workload }: { workload: Workload }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const kindName = useKindName();
  const { id, kind, state, started_at } = workload;
  const job = useJob(kind === "job" ? id : null, state);
  const [params, setParams] = useSearchParams();
  const tab = params.get("tab") === "code" ? "code" : "overview";
  return (
    <Page
      title={workload.name}
      badge={<StateBadge state={shownState(workload)} size="lg" />}
      parent={{ label: t("nav.jobs"), to: to.jobs }}
      description={
        <Facts>
          {kindName(kind)}
          {t("runs.startedBy", { name: workload.owner })}
          <TimeAgo time={workload.created_at} />
          {started_at && <RunTime workload={workload} />}
          {id}
        </Facts>
      }
      actions={
        <>
          {kind === "run" && (
            <Button component={Link} to={to.run(id)} variant="default">
              {t("jobs.openRun")}
            </Button>
          )}
          {kind === "batch" && (
            <Button component={Link} to={to.batch(id)} variant="default">
              {t("batches.openBatch")}
            </Button>
          )}
          {kind === "notebook" && (
            <Button component={Link} to={to.notebook(id)} variant="default">
              {t("notebooks.openOwner")}
            </Button>
          )}
          {job.data && <JobActions job={job.data} />}
          <CancelButton workload={workload} label={t("jobs.cancel")} />
        </>
      }
    >
      <Waiting workload={workload} />
      <FailureNote workload={workload} />
      {!(state === "failed" && workload.failure) && <Remark workload={workload} />}
      {kind === "job" ? (
        <Tabs value={tab} onChange={(next) => setParams(next === "code" ? { tab: next } : {})} mt={-8}>
          <Tabs.List>
            <Tabs.Tab value="overview">{t("jobs.overview")}</Tabs.Tab>
            <Tabs.Tab value="code">{t("jobs.code.title")}</Tabs.Tab>
          </Tabs.List>
          <Tabs.Panel value={tab} pt="md">
            {tab === "code" ? (
              <Loaded query={job}>{(found) => <CodeBrowser job={found} />}</Loaded>
            ) : (
              <Overview workload={workload} job={job.data} />
            )}
          </Tabs.Panel>
        </Tabs>
      ) : (
        <Overview workload={workload} />
      )}
    </Page>
  );
}

function Overview({ workload, job }: { workload: Workload; job?: Job }) {
  const { t } = useTranslation();
  const isJob = workload.kind === "job";
  return (
    <Stack>
      <Box display="grid" style={{ gridTemplateColumns: "minmax(0, 1fr) 320px", gap: 16, alignItems: "start" }}>
        <Stack>
          <Log title={t("log.title")} workloadId={workload.id} height={400} />
          <Workers workload={workload} />
          {isJob && <Outputs job={workload} />}
          {workload.hardware.workers === 1 && <Attempts workload={workload} />}
        </Stack>
        <Stack>
          {job && <Given job={job} />}
          <Request workload={workload} />
        </Stack>
      </Box>
      {isJob && <TrackedRunPanel workloadId={workload.id} />}
    </Stack>
  );
}
