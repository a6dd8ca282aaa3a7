import { useTranslation } from "react-i18next";

import type { Tip } from "@/components/chart/tooltip";
import { useFormat } from "@/lib/useFormat";

import type { Cut } from "./cuts";

/** Describes the point of a curve that is under the pointer. */
export function useCutTip() {
  const { t } = useTranslation();
  const format = useFormat();
  return (cut: Cut): Tip => ({
    title: t("cuts.at", { threshold: format.measure(cut.threshold) }),
    rows: [
      ...(["precision", "recall", "fallout", "flagged"] as const).map((name) => ({
        name: t(`cuts.${name}`),
        value: cut[name] === null ? "–" : format.percent(cut[name]),
      })),
      { name: t("cuts.lift"), value: format.measure(cut.lift) },
    ],
  });
}
