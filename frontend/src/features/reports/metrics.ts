import { useTranslation } from "react-i18next";

import { useFormat } from "@/lib/useFormat";

export type Metrics = Record<string, number>;

/** The metrics that have a title and a direction here, in the order shown. Others follow under their own names. */
const KNOWN = {
  accuracy: { better: "higher", format: "percent" },
  auc: { better: "higher", format: "score" },
  f1_macro: { better: "higher", format: "score" },
  log_loss: { better: "lower", format: "score" },
  balanced_accuracy: { better: "higher", format: "percent" },
  average_precision: { better: "higher", format: "score" },
  ks: { better: "higher", format: "score" },
  brier: { better: "lower", format: "score" },
  r2: { better: "higher", format: "score" },
  rmse: { better: "lower", format: "measure" },
  mae: { better: "lower", format: "measure" },
  silhouette: { better: "higher", format: "score" },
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
  return KNOWN[name].better === "higher" ? score > baseline : score < baseline;
}

export function useMetricText() {
  const { t } = useTranslation();
  const format = useFormat();
  return {
    title: (name: string) => (isKnown(name) ? t(`metrics.${name}`) : name),
    value: (name: string, score: number) => format[isKnown(name) ? KNOWN[name].format : "measure"](score),
  };
}
