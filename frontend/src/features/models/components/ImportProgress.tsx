import { Button, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { isUnderWay, type ModelImport } from "@/features/models/api/imports";
import { useCancelWorkload } from "@/features/workloads/api/workloads";
import { Log } from "@/features/workloads/components/Log";

interface Props {
  /** The last try. */
  task: ModelImport | undefined;
  error: Error | null;
  label: string;
  busy: boolean;
  disabled: boolean;
  /** A model's own code prints, and its traceback says more than the reason does. */
  withLog: boolean;
}

/** The end of an import's form: its button, and what became of the last try. */
export function ImportProgress({ task, error, label, busy, disabled, withLog }: Props) {
  const { t } = useTranslation();
  const failure = task?.state === "failed" && !busy ? { message: task.reason } : null;
  return (
    <>
      <ErrorNote error={error ?? failure} />
      <Group justify="flex-end" gap="sm" wrap="nowrap">
        {task && isUnderWay(task) && <UnderWay key={task.id} task={task} />}
        <Button type="submit" flex="none" loading={busy} disabled={disabled}>
          {label}
        </Button>
      </Group>
      {withLog && task && task.state !== "queued" && (
        <Log key={task.id} title={t("modelImport.log")} workloadId={task.id} />
      )}
    </>
  );
}

function UnderWay({ task }: { task: ModelImport }) {
  const { t } = useTranslation();
  const cancel = useCancelWorkload(task.id);
  return (
    <>
      <Text role="status" c="dimmed">
        {task.state === "queued" ? task.reason || t("waiting.title") : t("modelImport.trying")}
      </Text>
      <Button
        variant="default"
        flex="none"
        disabled={!cancel.isIdle && !cancel.isError}
        onClick={() => cancel.mutate()}
      >
        {t("common.cancel")}
      </Button>
    </>
  );
}
