import { Button } from "@mantine/core";
import { IconPlayerStopFilled } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { ForMembers } from "@/components/ForMembers";
import { isActive, useCancelWorkload, type Workload } from "@/features/workloads/api/workloads";

export function CancelButton({ workload, label }: { workload: Workload; label: string }) {
  const { t } = useTranslation();
  const cancel = useCancelWorkload(workload.id);
  const cancelling = workload.cancel_requested || cancel.isPending || cancel.isSuccess;
  if (!isActive(workload)) return null;
  return (
    <ForMembers>
      <Button
        color="red"
        variant="light"
        leftSection={<IconPlayerStopFilled size={14} />}
        disabled={cancelling}
        onClick={() => cancel.mutate()}
      >
        {cancelling ? t("runs.cancelling") : label}
      </Button>
    </ForMembers>
  );
}
