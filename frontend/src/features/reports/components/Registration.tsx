import { Alert } from "@mantine/core";
import { IconCube, IconCubeOff } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { useMetricText } from "@/features/reports/metrics";

/** Says what a Register node decided. One that had nothing to decide needs no more than the run's link to the model. */
export function Registration({ outcome }: { outcome: Schemas["Registration"] }) {
  const { t } = useTranslation();
  const text = useMetricText();
  const { name, version, alias, metric, score, bar, rival } = outcome;
  if (!metric && !alias) return null;

  function grounds() {
    if (!metric || score === null) return null;
    const scores = { metric: text.title(metric), score: text.value(metric, score) };
    if (bar === null) return rival ? t("registration.unscored", { ...scores, rival }) : t("registration.first", scores);
    const against = { ...scores, bar: text.value(metric, bar) };
    return rival ? t("registration.rival", { ...against, rival }) : t("registration.threshold", against);
  }

  const title = !version
    ? t("registration.refused", { name })
    : alias
      ? t("registration.aliased", { name, version, alias })
      : t("registration.added", { name, version });
  return (
    <Alert
      role="status"
      color={version ? "teal" : "orange"}
      icon={version ? <IconCube /> : <IconCubeOff />}
      title={title}
    >
      {grounds()}
    </Alert>
  );
}
