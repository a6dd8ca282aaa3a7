import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { Terms } from "@/components/Terms";
import type { Workload } from "@/features/workloads/api/workloads";
import { Gpus } from "@/features/workloads/components/Gpus";
import { useFormat } from "@/lib/useFormat";

export function Request({ workload }: { workload: Workload }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { cpus, memory_gb, gpus, workers, priority, preemptible, time_limit_seconds, retries } = workload.hardware;
  const { min_workers, hang_timeout_seconds: hang } = workload.hardware;
  const each = (amount: string) => (workers > 1 ? t("hardware.each", { amount }) : amount);
  const rows: [string, ReactNode][] = [
    [t("hardware.team"), workload.team],
    [t("hardware.gpus"), gpus ? <Gpus key="gpus" workload={workload} /> : t("common.none")],
    [t("hardware.cpus"), each(format.measure(cpus))],
    [t("hardware.memory"), memory_gb ? each(`${format.measure(memory_gb)} GB`) : t("hardware.noLimit")],
    [t("hardware.workers"), workers],
    [t("gang.minWorkers"), min_workers],
    [t("gang.hangTimeout"), hang === 0 ? t("common.none") : hang && format.duration(hang)],
    [t("hardware.priority"), priority],
    [t("hardware.timeLimit"), time_limit_seconds ? format.duration(time_limit_seconds) : t("common.none")],
    [t("failure.retries"), retries || null],
    [t("hardware.preemptible"), t(preemptible ? "hardware.yes" : "hardware.no")],
  ];
  return (
    <Section title={t("jobs.request")}>
      <Terms rows={rows} />
      {workload.simulated && (
        <Text size="xs" c="dimmed" mt="sm">
          {t("hardware.simulatedText")}
        </Text>
      )}
    </Section>
  );
}
