import { Button, NumberInput, SimpleGrid, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { ForMembers } from "@/components/ForMembers";
import { type Sweep, useAddTrials, useDeleteSweep, useStopSweep } from "@/features/sweeps/api/sweeps";
import { useProjectPaths } from "@/lib/route";

export function SweepActions({ sweep }: { sweep: Sweep }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const stop = useStopSweep(sweep.id);
  const remove = useDeleteSweep(sweep.id);
  const { name } = sweep;

  function askToStop() {
    confirm({
      title: t("sweeps.stopQuestion", { name }),
      text: t("sweeps.stopText"),
      action: t("sweeps.stop"),
      onConfirm: () => stop.mutate(),
    });
  }

  function askToDelete() {
    confirm({
      title: t("common.deleteQuestion", { name }),
      text: t("sweeps.deleteText"),
      action: t("common.delete"),
      onConfirm: () => remove.mutate(undefined, { onSuccess: () => void navigate(to.sweeps) }),
    });
  }

  return (
    <ForMembers>
      {sweep.state === "running" ? (
        <Button variant="default" loading={stop.isPending} onClick={askToStop}>
          {t("sweeps.stop")}
        </Button>
      ) : (
        <Button variant="subtle" color="red" onClick={askToDelete}>
          {t("common.delete")}
        </Button>
      )}
      {sweep.untried !== 0 && (
        <DialogButton
          variant="default"
          leftSection={<IconPlus size={16} />}
          dialog={(close) => <AddTrialsDialog sweep={sweep} onClose={close} />}
        >
          {t("sweeps.add")}
        </DialogButton>
      )}
    </ForMembers>
  );
}

function AddTrialsDialog({ sweep, onClose }: { sweep: Sweep; onClose: () => void }) {
  const { t } = useTranslation();
  const add = useAddTrials(sweep.id);
  const [trials, setTrials] = useState<number | string>(Math.min(10, sweep.untried ?? 10));
  const [parallel, setParallel] = useState<number | string>(sweep.parallel);
  return (
    <FormDialog
      title={t("sweeps.add")}
      submit={t("common.add")}
      request={add}
      incomplete={!trials || !parallel}
      onSubmit={() => add.mutate({ trials: Number(trials), parallel: Number(parallel) }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Text c="dimmed">{t("sweeps.addText")}</Text>
      <SimpleGrid cols={2}>
        <NumberInput
          data-autofocus
          label={t("sweeps.moreTrials")}
          min={1}
          max={sweep.untried ?? 1000}
          allowDecimal={false}
          value={trials}
          onChange={setTrials}
        />
        <NumberInput
          label={t("sweeps.atOnce")}
          min={1}
          max={64}
          allowDecimal={false}
          value={parallel}
          onChange={setParallel}
        />
      </SimpleGrid>
    </FormDialog>
  );
}
