import { Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Column } from "@/components/DataTable";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { shownState } from "@/features/jobs/shownState";
import { useKindName } from "@/features/jobs/useKindName";
import type { Workload } from "@/features/workloads/api/workloads";
import { FailureBadge } from "@/features/workloads/components/FailureBadge";
import { Gpus } from "@/features/workloads/components/Gpus";
import { HungBadge } from "@/features/workloads/components/HungBadge";
import { RunTime } from "@/features/workloads/components/RunTime";
import { useProjectPaths } from "@/lib/route";

export function useJobColumns(): Column<Workload>[] {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const kindName = useKindName();
  return [
    {
      title: t("common.name"),
      cell: ({ id, name, state, reason }) => (
        <>
          <TextLink to={to.job(id)}>{name}</TextLink>
          {state !== "cancelled" && reason && (
            <Text size="xs" c="dimmed" lineClamp={2} title={reason}>
              {reason}
            </Text>
          )}
        </>
      ),
    },
    { title: t("common.type"), width: 150, cell: ({ kind }) => kindName(kind) },
    {
      title: t("common.state"),
      cell: (workload) => (
        <Group gap={4}>
          <StateBadge state={shownState(workload)} />
          {workload.state === "failed" && workload.failure?.kind !== "exit" && (
            <FailureBadge kind={workload.failure?.kind} />
          )}
          <HungBadge workload={workload} />
        </Group>
      ),
    },
    { title: t("hardware.gpus"), width: 170, cell: (workload) => <Gpus workload={workload} /> },
    { title: t("runs.owner"), cell: ({ owner }) => owner },
    {
      title: t("runs.duration"),
      align: "right",
      cell: (workload) => <RunTime workload={workload} />,
    },
    { title: t("runs.submitted"), align: "right", cell: ({ created_at }) => <TimeAgo time={created_at} /> },
  ];
}
