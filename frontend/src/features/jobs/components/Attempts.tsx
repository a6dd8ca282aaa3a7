import { Badge, Group, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";
import type { Workload } from "@/features/workloads/api/workloads";
import { Duration } from "@/features/workloads/components/Duration";
import { FailureBadge } from "@/features/workloads/components/FailureBadge";
import { PAGE_SIZE } from "@/lib/listing";

type Attempt = Schemas["AttemptOut"];

const REQUEUED = { preempted: "grape", lost: "orange", crashed: "orange" };

export function Attempts({ workload }: { workload: Workload }) {
  const { t } = useTranslation();
  const [page, setPage] = useState(1);
  const attempts = [...workload.attempts].sort((a, b) => b.number - a.number || a.rank - b.rank);
  const label = ({ number, rank }: Attempt) =>
    workload.hardware.workers > 1 ? t("jobs.attemptOfWorker", { number, rank }) : number;

  function place({ node, gpu_indices, gpu_model }: Attempt) {
    const model = gpu_model === "Simulated" ? t("hardware.simulatedGpu") : gpu_model;
    return (
      <>
        {node}
        {gpu_indices.length > 0 && (
          <Text size="xs" c="dimmed">
            {model} {gpu_indices.map((index) => `#${index}`).join(", ")}
          </Text>
        )}
      </>
    );
  }

  function ending({ outcome, reason, failure }: Attempt) {
    return (
      <>
        <Group gap={6}>
          {outcome === "preempted" || outcome === "lost" || outcome === "crashed" ? (
            <Badge color={REQUEUED[outcome]}>{t(`jobs.outcomes.${outcome}`)}</Badge>
          ) : (
            <StateBadge state={outcome ?? workload.state} />
          )}
          <FailureBadge kind={failure} />
        </Group>
        {reason && (
          <Text size="xs" c="dimmed" mt={4} lineClamp={3}>
            {reason}
          </Text>
        )}
      </>
    );
  }

  const columns: Column<Attempt>[] = [
    { title: t("jobs.attempt"), cell: label },
    { title: t("jobs.outcome"), cell: ending },
    { title: t("jobs.node"), cell: place, width: 170 },
    { title: t("jobs.started"), align: "right", cell: ({ created_at }) => <TimeAgo time={created_at} /> },
    {
      title: t("runs.duration"),
      align: "right",
      cell: (each) => <Duration from={each.created_at} to={each.ended_at} />,
    },
  ];
  if (!attempts.length) return null;
  return (
    <Section flush title={t("jobs.attempts")}>
      <DataTable
        items={attempts.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
        columns={columns}
        rowKey={({ number, rank }) => `${number} ${rank}`}
      />
      <Pager count={attempts.length} page={page} onChange={setPage} />
    </Section>
  );
}
