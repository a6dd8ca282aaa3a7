import { useTranslation } from "react-i18next";

import { isActive, LIVE_INTERVAL, useWorkload } from "@/features/workloads/api/workloads";
import { Log } from "@/features/workloads/components/Log";
import { Waiting } from "@/features/workloads/components/Waiting";

export function LatestBuild({ workloadId }: { workloadId: string }) {
  const { t } = useTranslation();
  const workload = useWorkload(workloadId).data;
  return (
    <>
      {workload && <Waiting workload={workload} />}
      <Log
        title={t("environments.buildLog")}
        workloadId={workloadId}
        interval={workload && isActive(workload) ? LIVE_INTERVAL : undefined}
      />
    </>
  );
}
