import { Alert, List } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { useBreaks } from "@/features/endpoints/api/rollouts";

/** Warns when callers that were written for one version may fail with the other. */
export function Breaks({ modelId, from, to }: { modelId: string; from: number; to: number }) {
  const { t } = useTranslation();
  const breaks = useBreaks(modelId, from, to).data ?? [];
  if (breaks.length === 0) return null;
  return (
    <Alert color="yellow" role="note" icon={<IconAlertTriangle />} title={t("rollout.breaks", { number: from })}>
      <List size="sm">
        {breaks.map((text) => (
          <List.Item key={text}>{text}</List.Item>
        ))}
      </List>
    </Alert>
  );
}
