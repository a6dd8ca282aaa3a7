import { useTranslation } from "react-i18next";

import { gpuAmount } from "@/features/workloads/choice";
import { useFormat } from "@/lib/useFormat";

import { inUnits, roughly } from "./spans";

/** Lengths of time and amounts of hardware, as the notebooks' pages write them. */
export function useWording() {
  const { t, i18n } = useTranslation();
  const { measure } = useFormat();

  function span(seconds: number): string {
    const { amount, unit } = inUnits(seconds);
    return amount.toLocaleString(i18n.language, { style: "unit", unit, unitDisplay: "long" });
  }

  return {
    span,
    left: (seconds: number) => span(roughly(seconds)),
    cpus: (count: number) => t("notebooks.size.cpus", { count }),
    memory: (gigabytes: number) => (gigabytes ? `${measure(gigabytes)} GB` : t("notebooks.size.anyMemory")),
    gpus: (gpus: number) => t("notebooks.size.gpus", { count: Math.ceil(gpus), amount: gpuAmount(gpus) }),
  };
}
