import { Badge } from "@mantine/core";
import { IconZzz } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Workload } from "@/features/workloads/api/workloads";

export function HungBadge({ workload }: { workload: Pick<Workload, "hung_since"> }) {
  const { t } = useTranslation();
  if (!workload.hung_since) return null;
  return (
    <Badge color="orange" flex="none" miw="max-content" leftSection={<IconZzz size={12} />}>
      {t("failure.hung")}
    </Badge>
  );
}
