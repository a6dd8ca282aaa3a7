import { Anchor, Select, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { type Column, DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import type { Workload } from "@/features/workloads/api/workloads";
import { useLogAddress } from "@/features/workloads/log/useLogAddress";
import { PAGE_SIZE } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

import { type Attempt, Place, Standing } from "./AttemptCells";
import { Duration } from "./Duration";

/** The workers of a gang's latest attempt, or of an earlier one. It shows nothing for work with one worker. */
export function Workers({ workload: { attempts, attempt: latest, hardware } }: { workload: Workload }) {
  const { t } = useTranslation();
  const { choose } = useLogAddress();
  const [chosen, setChosen] = useState<number | null>(null);
  const [page, setPage] = useState(1);
  const number = chosen ?? latest;
  const workers = attempts.filter((each) => each.number === number);
  if (hardware.workers === 1 || !workers[0]) return null;

  function showLog(rank: number) {
    choose(rank);
    document.querySelector("[role=log]")?.scrollIntoView({ block: "center" });
  }

  function showAttempt(value: string | null) {
    setChosen(Number(value) === latest ? null : Number(value));
    setPage(1);
  }

  const columns: Column<Attempt>[] = [
    {
      title: t("gang.worker"),
      cell: ({ rank }) => (
        <Anchor component="button" inherit title={t("gang.showLog")} onClick={() => showLog(rank)} textWrap="nowrap">
          {t("failure.worker", { rank })}
        </Anchor>
      ),
    },
    { title: t("gang.state"), cell: (each) => <Standing attempt={each} /> },
    { title: t("jobs.node"), width: 150, cell: (each) => <Place attempt={each} /> },
    ...(workers.some((each) => !each.ended_at)
      ? [{ title: t("gang.use"), width: 130, cell: (each: Attempt) => <Use attempt={each} /> }]
      : []),
    {
      title: t("runs.duration"),
      align: "right",
      width: 100,
      cell: (each) => <Duration from={each.created_at} to={each.ended_at} />,
    },
  ];
  const options = attempts
    .filter(({ rank }) => rank === 0)
    .map(({ number, workers: count }) => ({ value: String(number), label: t("gang.attempt", { number, count }) }));
  return (
    <Section
      flush
      title={t("gang.workers")}
      description={workers[0].size_reason || undefined}
      actions={
        latest > 1 && (
          <Select
            size="xs"
            w={190}
            aria-label={t("jobs.attempt")}
            allowDeselect={false}
            data={options.reverse()}
            value={String(number)}
            onChange={showAttempt}
          />
        )
      }
    >
      <DataTable
        items={workers.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
        columns={columns}
        rowKey={({ rank }) => String(rank)}
      />
      <Pager count={workers.length} page={page} onChange={setPage} />
    </Section>
  );
}

function Use({ attempt: { ended_at, cores_busy, memory_used_mb, gpu_utilisation } }: { attempt: Attempt }) {
  const { t } = useTranslation();
  const format = useFormat();
  if (ended_at || cores_busy === null) return "–";
  const gpu = gpu_utilisation !== null && t("gang.gpuUse", { percent: format.percent(gpu_utilisation, 0) });
  return (
    <>
      {t("gang.cpuUse", { cores: cores_busy.toFixed(1) })}
      <Text size="xs" c="dimmed">
        {[format.bytes((memory_used_mb ?? 0) * 2 ** 20), gpu].filter(Boolean).join(" · ")}
      </Text>
    </>
  );
}
