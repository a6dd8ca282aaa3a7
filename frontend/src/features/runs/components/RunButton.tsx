import { Button } from "@mantine/core";
import { IconCpu, IconPlayerPlayFilled } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import type { Parameter } from "@/features/parameters/parameters";
import { useStartRun } from "@/features/runs/api/runs";
import { useRunHardware } from "@/features/runs/useRunHardware";
import { type Choice, gpuAmount } from "@/features/workloads/choice";

import { RunDialog } from "./RunDialog";

interface Props {
  pipelineId: string;
  /** Those that a run may set. */
  parameters: Parameter[];
  /** How many its Train nodes ask for. */
  workers: number;
  save: () => Promise<void>;
  onStarted: () => void;
}

/** Runs a pipeline on the hardware that this browser last ran it on, which the button beside it shows and changes. */
export function RunButton({ pipelineId, parameters, workers, save, onStarted }: Props) {
  const { t } = useTranslation();
  const start = useStartRun(pipelineId, save);
  const [choice, keep] = useRunHardware(pipelineId);
  function startedOn(chosen: Choice) {
    keep(chosen);
    onStarted();
  }
  return (
    <ForMembers>
      <DialogButton
        variant="default"
        flex="none"
        leftSection={<IconCpu size={16} />}
        dialog={(close) => (
          <RunDialog
            pipelineId={pipelineId}
            parameters={parameters}
            workers={workers}
            initial={choice}
            save={save}
            onStarted={startedOn}
            onClose={close}
          />
        )}
      >
        {choice.gpus
          ? t("hardware.withGpus", { amount: gpuAmount(choice.gpus * workers) })
          : t(workers > 1 ? "hardware.withWorkers" : "hardware.withCpu", { workers })}
      </DialogButton>
      <Button
        flex="none"
        leftSection={<IconPlayerPlayFilled size={14} />}
        loading={start.isPending}
        onClick={() => start.mutate({ choice }, { onSuccess: onStarted })}
      >
        {t("editor.run")}
      </Button>
    </ForMembers>
  );
}
