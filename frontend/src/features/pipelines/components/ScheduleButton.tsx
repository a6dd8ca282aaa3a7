import { Button } from "@mantine/core";
import { IconCalendarRepeat } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";

import { ScheduleDialog } from "@/features/schedules/components/ScheduleDialog";

/** A schedule takes what the server holds, so its form opens once the draft is stored. */
export function ScheduleButton({ pipelineId, save }: { pipelineId: string; save: () => Promise<void> }) {
  const { t } = useTranslation();
  const saving = useMutation({ mutationFn: save });
  return (
    <>
      <Button
        variant="default"
        flex="none"
        px="sm"
        leftSection={<IconCalendarRepeat size={16} />}
        loading={saving.isPending}
        onClick={() => saving.mutate()}
      >
        {t("files.schedule")}
      </Button>
      {saving.isSuccess && <ScheduleDialog pipelineId={pipelineId} onClose={saving.reset} />}
    </>
  );
}
