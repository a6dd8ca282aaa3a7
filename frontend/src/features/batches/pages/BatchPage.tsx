import { Box, Button, Paper, Progress, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";
import { type Batch, useBatch } from "@/features/batches/api/batches";
import { Details } from "@/features/batches/components/Details";
import { Preview } from "@/features/batches/components/Preview";
import { Remark } from "@/features/jobs/components/Remark";
import { Request } from "@/features/jobs/components/Request";
import { useWorkload } from "@/features/workloads/api/workloads";
import { CancelButton } from "@/features/workloads/components/CancelButton";
import { FailureNote } from "@/features/workloads/components/FailureNote";
import { Log } from "@/features/workloads/components/Log";
import { RunTime } from "@/features/workloads/components/RunTime";
import { Waiting } from "@/features/workloads/components/Waiting";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function BatchPage() {
  return (
    <Loaded query={useBatch(useRouteParam("batchId"))} page>
      {(batch) => <BatchView key={batch.id} batch={batch} />}
    </Loaded>
  );
}

function BatchView({ batch }: { batch: Batch }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { id, state, result } = batch;
  const workload = useWorkload(id).data;
  return (
    <Page
      title={batch.name}
      badge={<StateBadge state={state} size="lg" />}
      parent={{ label: t("batches.title"), to: to.batches }}
      description={
        <Facts>
          {t("datasets.rowCount", { count: batch.rows })}
          {t("runs.startedBy", { name: batch.owner })}
          <TimeAgo time={batch.created_at} />
          {workload?.started_at && <RunTime workload={workload} />}
        </Facts>
      }
      actions={
        <>
          {result?.id && (
            <Button component={Link} to={to.dataset(result.id, result.number)}>
              {t("batches.open")}
            </Button>
          )}
          {workload && <CancelButton workload={workload} label={t("batches.cancel")} />}
        </>
      }
    >
      {workload && <Waiting workload={workload} />}
      {workload && <FailureNote workload={workload} />}
      {!workload?.failure && <Remark workload={batch} />}
      <Box display="grid" style={{ gridTemplateColumns: "minmax(0, 1fr) 340px", gap: 16, alignItems: "start" }}>
        <Stack>
          {(state === "starting" || state === "running") && <Advance batch={batch} />}
          {result?.id && <Preview id={result.id} number={result.number} kept={batch.keep.length} />}
          <Log title={t("log.title")} workloadId={id} height={200} />
        </Stack>
        <Stack>
          <Details batch={batch} />
          {workload && <Request workload={workload} />}
        </Stack>
      </Box>
    </Page>
  );
}

function Advance({ batch: { share, rows } }: { batch: Batch }) {
  const { t } = useTranslation();
  return (
    <Paper withBorder p="md">
      <Text mb="xs">
        {share === null
          ? t("batches.preparing")
          : share === 1
            ? t("batches.storing")
            : t("batches.done", { done: Math.round(share * rows), rows })}
      </Text>
      <Progress aria-label={t("batches.progress")} value={100 * (share ?? 0)} animated />
    </Paper>
  );
}
