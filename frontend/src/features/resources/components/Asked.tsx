import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { useAmounts } from "@/features/resources/useAmounts";
import { gpuAmount } from "@/features/workloads/choice";
import { useFormat } from "@/lib/useFormat";

import { GpuModel } from "./Simulated";

/** The hardware that a workload asked for, and on what terms. */
export function Asked({ hardware }: { hardware: Schemas["HardwareOut"] }) {
  const { t } = useTranslation();
  const { gigabytes } = useAmounts();
  const format = useFormat();
  const { gpus, gpu_model, cpus, memory_gb, workers, priority, preemptible, time_limit_seconds: limit } = hardware;
  const terms = [
    gpus > 0 && t("resources.cpus", { count: cpus }),
    memory_gb > 0 && gigabytes(memory_gb * 1024),
    limit !== null && t("resources.timeLimit", { time: format.duration(limit) }),
    priority !== 0 && t("resources.priority", { priority }),
    preemptible && t("resources.preemptible"),
  ].filter((term) => term !== false);
  return (
    <>
      {workers > 1 && <Text>{t("resources.workers", { workers })}</Text>}
      {gpu_model ? (
        <Text component="div">
          {gpuAmount(gpus)} × <GpuModel name={gpu_model} />
        </Text>
      ) : (
        <Text>{gpus > 0 ? t("resources.gpus", { count: gpus }) : t("resources.cpus", { count: cpus })}</Text>
      )}
      <Text size="xs" c="dimmed" style={{ wordBreak: "keep-all" }}>
        {terms.map((term) => term.replaceAll(" ", "\u00a0")).join(" · ")}
      </Text>
    </>
  );
}
