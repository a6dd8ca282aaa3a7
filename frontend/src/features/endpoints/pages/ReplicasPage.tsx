import { useTranslation } from "react-i18next";

import { isChanging, QUIET_INTERVAL } from "@/features/endpoints/api/endpoints";
import { useEndpointTab } from "@/features/endpoints/tabs";
import { Log } from "@/features/workloads/components/Log";

export function ReplicasPage() {
  const { t } = useTranslation();
  const { endpoint } = useEndpointTab();
  return (
    <Log
      title={t("endpoints.log")}
      workloadId={endpoint.workload_id}
      interval={isChanging(endpoint) ? undefined : QUIET_INTERVAL}
    />
  );
}
