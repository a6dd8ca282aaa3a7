import { Box, Button, Stack } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";
import { Attempts } from "@/features/jobs/components/Attempts";
import { Command } from "@/features/jobs/components/Command";
import { Outputs } from "@/features/jobs/components/Outputs";
import { Remark } from "@/features/jobs/components/Remark";
import { Request } from "@/features/jobs/components/Request";
import { useKindName } from "@/features/jobs/useKindName";
import { useWorkload, type Workload } from "@/features/workloads/api/workloads";
import { CancelButton } from "@/features/workloads/components/CancelButton";
import { RunTime } from "@/features/workloads/components/RunTime";
import { Log } from "@/features/workloads/components/Log";
import { Waiting } from "@/features/workloads/components/Waiting";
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
  return (
    <Page
      title={workload.name}
      badge={<StateBadge state={state} size="lg" />}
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
          <CancelButton workload={workload} label={t("jobs.cancel")} />
        </>
      }
    >
      <Waiting workload={workload} />
      <Remark workload={workload} />
      <Box display="grid" style={{ gridTemplateColumns: "minmax(0, 1fr) 320px", gap: 16, alignItems: "start" }}>
        <Stack>
          <Log title={t("log.title")} workloadId={id} height={360} />
          {kind === "job" && <Outputs job={workload} />}
          <Attempts workload={workload} />
        </Stack>
        <Stack>
          <Request workload={workload} />
          {kind === "job" && <Command jobId={id} />}
        </Stack>
      </Box>
    </Page>
  );
}
