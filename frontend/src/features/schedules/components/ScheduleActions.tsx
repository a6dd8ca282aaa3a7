import { Button, Text, TextInput } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { ForMembers } from "@/components/ForMembers";
import { type Schedule, useDeleteSchedule, useRunNow, useSetPaused } from "@/features/schedules/api/schedules";
import { useProjectPaths } from "@/lib/route";

import { ScheduleDialog } from "./ScheduleDialog";

export function ScheduleActions({ schedule }: { schedule: Schedule }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const setPaused = useSetPaused(schedule.id);
  const remove = useDeleteSchedule(schedule.id);

  function askToDelete() {
    confirm({
      title: t("common.deleteQuestion", { name: schedule.name }),
      text: t("schedules.deleteText"),
      action: t("common.delete"),
      onConfirm: () => remove.mutate(undefined, { onSuccess: () => void navigate(to.schedules) }),
    });
  }

  return (
    <ForMembers>
      <Button variant="subtle" color="red" onClick={askToDelete}>
        {t("common.delete")}
      </Button>
      <DialogButton variant="default" dialog={(close) => <ScheduleDialog schedule={schedule} onClose={close} />}>
        {t("schedules.edit")}
      </DialogButton>
      <Button variant="default" loading={setPaused.isPending} onClick={() => setPaused.mutate(!schedule.paused)}>
        {t(schedule.paused ? "schedules.resume" : "schedules.pause")}
      </Button>
      <DialogButton
        leftSection={<IconPlayerPlayFilled size={14} />}
        dialog={(close) => <RunNowDialog schedule={schedule} onClose={close} />}
      >
        {t("schedules.runNow")}
      </DialogButton>
    </ForMembers>
  );
}

function RunNowDialog({ schedule, onClose }: { schedule: Schedule; onClose: () => void }) {
  const { t } = useTranslation();
  const [at, setAt] = useState("");
  const run = useRunNow(schedule.id);
  return (
    <FormDialog
      title={t("schedules.runNow")}
      submit={t("editor.run")}
      request={run}
      onSubmit={() => run.mutate(at || null, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Text c="dimmed">{t("schedules.runNowText")}</Text>
      <TextInput
        type="datetime-local"
        label={t("schedules.asOf")}
        description={t("schedules.asOfText", { zone: schedule.time_zone })}
        value={at}
        onChange={({ target }) => setAt(target.value)}
      />
    </FormDialog>
  );
}
