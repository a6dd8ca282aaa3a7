import { Button, Group, NumberInput, Progress, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { ForMembers } from "@/components/ForMembers";
import { type Drift, useDropBaseline, useTakeBaseline } from "@/features/monitoring/api/drift";
import { useFormat } from "@/lib/useFormat";

interface Props {
  endpointId: string;
  drift: Drift;
}

export function BaselineButtons({ endpointId, drift }: Props) {
  const { t } = useTranslation();
  const drop = useDropBaseline(endpointId, drift.version);
  const question = {
    title: t("baseline.dropQuestion"),
    text: t(drift.has_profile ? "baseline.dropText" : "baseline.dropTextUnprofiled"),
    action: t("baseline.drop"),
    onConfirm: () => drop.mutate(),
  };
  if (drift.gathering) return null;
  return (
    <ForMembers>
      {drift.baseline_at && (
        <Button variant="default" onClick={() => confirm(question)}>
          {t("baseline.drop")}
        </Button>
      )}
      <DialogButton
        variant={drift.state === "unprofiled" ? "filled" : "default"}
        dialog={(close) => <BaselineDialog endpointId={endpointId} drift={drift} onClose={close} />}
      >
        {t("baseline.take")}
      </DialogButton>
    </ForMembers>
  );
}

export function BaselineProgress({ endpointId, drift: { version, gathering } }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const drop = useDropBaseline(endpointId, version);
  if (!gathering) return null;
  const text = t("baseline.progress", { rows: format.count(gathering.rows), wanted: format.count(gathering.wanted) });
  return (
    <Group wrap="nowrap" mt="sm">
      <Stack gap={4} flex={1}>
        <Text size="xs">{text}</Text>
        <Progress aria-label={text} value={(100 * gathering.rows) / gathering.wanted} />
      </Stack>
      <ForMembers>
        <Button size="compact-sm" fz="xs" variant="default" loading={drop.isPending} onClick={() => drop.mutate()}>
          {t("common.cancel")}
        </Button>
      </ForMembers>
    </Group>
  );
}

function BaselineDialog({ endpointId, drift, onClose }: Props & { onClose: () => void }) {
  const { t } = useTranslation();
  const take = useTakeBaseline(endpointId, drift.version);
  const [rows, setRows] = useState<number | string>(1000);
  return (
    <FormDialog
      title={t("baseline.take")}
      submit={t("baseline.begin")}
      request={take}
      incomplete={rows === ""}
      onClose={onClose}
      onSubmit={() => take.mutate(Number(rows), { onSuccess: onClose })}
    >
      <Text>{t("baseline.text")}</Text>
      <NumberInput
        label={t("baseline.rows")}
        min={100}
        max={2000}
        step={100}
        allowDecimal={false}
        value={rows}
        onChange={setRows}
      />
    </FormDialog>
  );
}
