import { Alert } from "@mantine/core";
import { IconAlertCircle, IconInfoCircle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Workload } from "@/features/workloads/api/workloads";

/** Why it did not succeed, or is slow to start. */
export function Remark({ workload: { state, reason } }: { workload: Pick<Workload, "state" | "reason"> }) {
  const { t } = useTranslation();
  if (state !== "failed" && state !== "cancelled" && !(state === "starting" && reason)) return null;
  return (
    <Alert
      color={state === "failed" ? "red" : "gray"}
      title={t(`jobs.remarks.${state}`)}
      icon={state === "failed" ? <IconAlertCircle /> : <IconInfoCircle />}
      style={{ whiteSpace: "pre-line", overflowWrap: "anywhere" }}
    >
      {reason}
    </Alert>
  );
}
