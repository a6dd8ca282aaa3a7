import { useState } from "react";
import { useTranslation } from "react-i18next";

import { type Column, DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import type { Workload } from "@/features/workloads/api/workloads";
import { type Attempt, Place, Standing } from "@/features/workloads/components/AttemptCells";
import { Duration } from "@/features/workloads/components/Duration";
import { PAGE_SIZE } from "@/lib/listing";

/** Of work with one worker. */
export function Attempts({ workload }: { workload: Workload }) {
  const { t } = useTranslation();
  const [page, setPage] = useState(1);
  const attempts = [...workload.attempts].sort((a, b) => b.number - a.number);
  const columns: Column<Attempt>[] = [
    { title: t("jobs.attempt"), cell: ({ number }) => number },
    { title: t("jobs.outcome"), cell: (each) => <Standing attempt={each} /> },
    { title: t("jobs.node"), cell: (each) => <Place attempt={each} />, width: 170 },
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
        rowKey={({ number }) => String(number)}
      />
      <Pager count={attempts.length} page={page} onChange={setPage} />
    </Section>
  );
}
