import { Badge, Group, Tooltip } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { useOffer } from "@/features/workloads/api/hardware";
import type { Workload } from "@/features/workloads/api/workloads";
import { gpuAmount } from "@/features/workloads/choice";

/** The GPUs that a workload asks for or holds, and whether they are borrowed. */
export function Gpus({ workload }: { workload: Pick<Workload, "hardware" | "attempts" | "simulated" | "borrowing"> }) {
  const { t } = useTranslation();
  const { hardware, attempts, borrowing } = workload;
  const workers = attempts.find((attempt) => !attempt.ended_at)?.workers ?? hardware.workers;
  const models = useOffer().data?.gpu_models ?? [];
  if (!hardware.gpus) return "–";
  const model = attempts.at(-1)?.gpu_model || hardware.gpu_model;
  const simulated = workload.simulated || (!model && models.length > 0 && models.every((each) => each.simulated));
  const name = simulated ? t("hardware.simulatedGpu") : model || t("hardware.anyGpu");
  return (
    <Group component="span" display="inline-flex" gap={6}>
      <span title={simulated ? t("hardware.simulatedText") : undefined}>
        {gpuAmount(hardware.gpus * workers)} × {name}
      </span>
      {borrowing && (
        <Tooltip label={t("hardware.borrowedText")}>
          <Badge component="span" color="grape">
            {t("hardware.borrowed")}
          </Badge>
        </Tooltip>
      )}
    </Group>
  );
}
