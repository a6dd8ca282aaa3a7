import { Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { useStopWorkload } from "@/features/resources/api/resources";

import type { Named } from "./WorkloadName";

const LONGEST_REASON = 100;

interface Props {
  workload: Named;
  stopping?: boolean;
  /** What its owner is told, unless the admin writes something else. */
  reason?: string;
}

/** For an admin, to stop someone's workload. */
export function StopButton({ workload, stopping, reason }: Props) {
  const { t } = useTranslation();
  return (
    <DialogButton
      variant="light"
      color="red"
      size="compact-sm"
      fz="xs"
      flex="none"
      disabled={stopping}
      dialog={(close) => <StopDialog workload={workload} reason={reason} onClose={close} />}
    >
      {t(stopping ? "resources.stopping" : "resources.stop")}
    </DialogButton>
  );
}

function StopDialog({ workload, reason = "", onClose }: Props & { onClose: () => void }) {
  const { t } = useTranslation();
  const stop = useStopWorkload(workload.id);
  const [text, setText] = useState(reason);
  return (
    <FormDialog
      title={t("resources.stopQuestion", { name: workload.name ?? workload.id })}
      submit={t("resources.stop")}
      request={stop}
      onSubmit={() => stop.mutate(text.trim(), { onSuccess: onClose })}
      onClose={onClose}
    >
      <Text>{t("resources.stopText", { owner: workload.owner })}</Text>
      <TextInput
        data-autofocus
        label={t("resources.stopReason")}
        maxLength={LONGEST_REASON}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
    </FormDialog>
  );
}
