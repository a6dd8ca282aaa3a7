import { Badge, Tooltip } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { useGpuModels } from "@/features/resources/api/resources";
import { SIMULATED } from "@/features/resources/useAmounts";

export function Simulated() {
  const { t } = useTranslation();
  return (
    <Badge color="yellow" size="sm" flex="none" miw="max-content" title={t("resources.simulatedText")}>
      {t("resources.simulated")}
    </Badge>
  );
}

export function GpuModel({ name }: { name: string }) {
  return name === SIMULATED ? <Simulated /> : name;
}

/** Stands beside a page's title if the cluster has simulated GPUs, or `also` names that model. */
export function SimulatedNote({ also = [] }: { also?: string[] }) {
  const { t } = useTranslation();
  const models = new Set([...(useGpuModels() ?? []), ...also]);
  if (!models.has(SIMULATED)) return null;
  return (
    <Tooltip label={t("resources.simulatedText")}>
      <Badge color="yellow" flex="none" miw="max-content" tabIndex={0}>
        {t(models.size > 1 ? "resources.someSimulated" : "resources.allSimulated")}
      </Badge>
    </Tooltip>
  );
}
