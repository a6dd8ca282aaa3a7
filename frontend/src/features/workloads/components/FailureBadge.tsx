import { Badge } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";

export function FailureBadge({ kind }: { kind: Schemas["AttemptOut"]["failure"] | undefined }) {
  const { t } = useTranslation();
  if (!kind || kind === "other") return null;
  return (
    <Badge variant="default" flex="none" miw="max-content">
      {t(`failure.kinds.${kind}`)}
    </Badge>
  );
}
