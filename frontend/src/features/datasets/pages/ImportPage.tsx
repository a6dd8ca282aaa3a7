import { Button, Group, Paper, Progress, Stack, Text } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { Facts } from "@/components/Facts";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";
import { type Import, isUnderWay, useCancelImport, useImport } from "@/features/datasets/api/imports";
import { useDiscardUpload, useUploads } from "@/features/datasets/api/uploads";
import { useProjectPaths, useRouteParam } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function ImportPage() {
  return (
    <Loaded query={useImport(useRouteParam("importId"))} page>
      {(task) => <Watch task={task} />}
    </Loaded>
  );
}

function Watch({ task }: { task: Import }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const queries = useQueryClient();
  const result = task.dataset_id && to.dataset(task.dataset_id, task.version ?? undefined);

  useEffect(() => {
    if (!result) return;
    for (const key of ["datasets", "dataset"]) void queries.invalidateQueries({ queryKey: [key] });
    void navigate(result, { replace: true });
  }, [result, navigate, queries]);

  return (
    <Page
      title={t("imports.title", { name: task.name })}
      badge={<StateBadge state={task.state} size="lg" />}
      parent={{ label: t("nav.datasets"), to: to.datasets }}
      description={
        <Facts>
          {task.description || task.filename}
          {task.author}
          <TimeAgo time={task.created_at} />
        </Facts>
      }
    >
      <Paper withBorder py={48} px="md">
        <Stack maw={560} mx="auto" gap="sm">
          {isUnderWay(task) ? <UnderWay task={task} /> : <Ended task={task} />}
        </Stack>
      </Paper>
    </Page>
  );
}

function UnderWay({ task }: { task: Import }) {
  const { t } = useTranslation();
  const format = useFormat();
  const cancel = useCancelImport();
  const queued = task.state === "queued";
  const share = queued ? 0 : task.share;
  return (
    <>
      <Group justify="space-between" wrap="nowrap" role="status">
        <Text fw={580}>{task.reason || (queued ? t("imports.queued") : task.step || t("imports.starting"))}</Text>
        {!queued && share !== null && <Text c="dimmed">{format.percent(share, 0)}</Text>}
      </Group>
      <Progress aria-label={task.name} value={100 * (share ?? 1)} animated={share === null} />
      <Group justify="space-between" wrap="nowrap">
        <Text size="xs" c="dimmed">
          {t("imports.mayLeave")}
        </Text>
        <ForMembers>
          <Button variant="default" size="xs" loading={cancel.isPending} onClick={() => cancel.mutate(task.id)}>
            {t("common.cancel")}
          </Button>
        </ForMembers>
      </Group>
    </>
  );
}

function Ended({ task }: { task: Import }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const discard = useDiscardUpload();
  const upload = useUploads(task.project_id).data?.items.find(({ id }) => id === task.upload_id);
  if (task.state === "succeeded")
    return <Text ta="center">{task.dataset_id ? t("common.loading") : t("imports.deleted")}</Text>;
  return (
    <>
      {task.state === "failed" ? <ErrorNote error={{ message: task.reason }} /> : <Text fw={580}>{task.reason}</Text>}
      <Text c="dimmed">
        {t("imports.nothingAdded")} {upload && t("imports.kept")}
      </Text>
      {upload && (
        <Group gap="xs">
          <Button component={Link} to={to.upload({ upload: upload.id })}>
            {t("imports.tryAgain")}
          </Button>
          <Button
            variant="default"
            onClick={() => discard.mutate(upload.id, { onSuccess: () => void navigate(to.datasets) })}
          >
            {t("imports.discard")}
          </Button>
        </Group>
      )}
    </>
  );
}
