import { Button } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconCpu, IconPlayerPlayFilled } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import { useStartRun } from "@/features/runs/api/runs";
import { type Choice, gpuAmount, USUAL } from "@/features/workloads/choice";
import { useProjectPaths } from "@/lib/route";

import { RunDialog } from "./RunDialog";

const FOR_A_RUN: Choice = { ...USUAL, preemptible: true };

/** Runs a pipeline on the hardware that this browser last ran it on, which the button beside it shows and changes. */
export function RunButton({ pipelineId, save }: { pipelineId: string; save: () => Promise<void> }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const start = useStartRun(pipelineId, save);
  const [kept, keep] = useLocalStorage({ key: `hardware ${pipelineId}`, defaultValue: FOR_A_RUN });
  const choice = { ...FOR_A_RUN, ...kept };
  return (
    <ForMembers>
      <DialogButton
        variant="default"
        flex="none"
        leftSection={<IconCpu size={16} />}
        dialog={(close) => (
          <RunDialog pipelineId={pipelineId} initial={choice} save={save} onStarted={keep} onClose={close} />
        )}
      >
        {choice.gpus ? t("hardware.withGpus", { amount: gpuAmount(choice.gpus) }) : t("hardware.withCpu")}
      </DialogButton>
      <Button
        flex="none"
        leftSection={<IconPlayerPlayFilled size={14} />}
        loading={start.isPending}
        onClick={() => start.mutate(choice, { onSuccess: (run) => void navigate(to.run(run.id)) })}
      >
        {t("editor.run")}
      </Button>
    </ForMembers>
  );
}
