import { useTranslation } from "react-i18next";

import { useFormat } from "@/lib/useFormat";

export type Metrics = Record<string, number>;

/** The metrics that have a title and a direction here, in the order shown. Others follow under their own names. */
const KNOWN = {
  accuracy: "higher",
  f1_macro: "higher",
  auc: "higher",
  log_loss: "lower",
  r2: "higher",
  rmse: "lower",
  mae: "lower",
} as const;

function isKnown(name: string): name is keyof typeof KNOWN {
  return Object.hasOwn(KNOWN, name);
}

export function inOrder(metrics: Metrics): string[] {
  return [...new Set([...Object.keys(KNOWN), ...Object.keys(metrics)])].filter((name) => name in metrics);
}

/** Whether a score beats the baseline's, or undefined for a metric of unknown direction. */
export function beats(name: string, score: number, baseline: number): boolean | undefined {
  if (!isKnown(name)) return undefined;
  return KNOWN[name] === "higher" ? score > baseline : score < baseline;
}

export function useMetricText() {
  const { t } = useTranslation();
  const format = useFormat();
  return {
    title: (name: string) => (isKnown(name) ? t(`metrics.${name}`) : name),
    value: (name: string, score: number | undefined) =>
      score !== undefined && name === "accuracy" ? format.percent(score) : format.measure(score),
  };
}
