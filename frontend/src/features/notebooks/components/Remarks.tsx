import { Alert, Button, Group, Loader } from "@mantine/core";
import {
  IconAlarm,
  IconAlertCircle,
  IconAlertTriangle,
  IconInfoCircle,
  IconRefresh,
  IconStack3,
  IconZzz,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { TextLink } from "@/components/TextLink";
import { type Notebook, useExtendNotebook } from "@/features/notebooks/api/notebooks";
import { useWording } from "@/features/notebooks/useWording";
import { FailureNote } from "@/features/workloads/components/FailureNote";
import { Waiting } from "@/features/workloads/components/Waiting";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

const WRAPPED = { whiteSpace: "pre-line", overflowWrap: "anywhere" } as const;

/** All that its owner should know before anything else on the page. */
export function Remarks({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const { state, reason, workload, activity, problems, restart_needed } = notebook;
  return (
    <>
      {state === "queued" && workload && <Waiting workload={workload} />}
      {state === "starting" && (
        <Alert role="status" color="blue" icon={<Loader size={18} />} title={t("notebooks.steps.start")}>
          {reason || t("notebooks.steps.startText")}
        </Alert>
      )}
      <WhyOff notebook={notebook} />
      {activity?.warning && <StopWarning notebook={notebook} activity={activity} />}
      {activity && !activity.answering && (
        <Alert color="orange" icon={<IconZzz />} title={t("notebooks.remarks.silent")}>
          {t("notebooks.remarks.silentText")}
        </Alert>
      )}
      {notebook.memory_kills > 0 && <MemoryKills notebook={notebook} />}
      {problems.map((problem) => (
        <Alert key={problem} color="orange" icon={<IconAlertTriangle />} style={WRAPPED}>
          {problem}
        </Alert>
      ))}
      {restart_needed && (
        <Alert role="status" color="blue" icon={<IconRefresh />}>
          {t("notebooks.remarks.restart")}
        </Alert>
      )}
    </>
  );
}

/** How its latest stay ended. It shows nothing while the notebook is on. */
export function WhyOff({ notebook: { state, reason, stopped_for, workload } }: { notebook: Notebook }) {
  const { t } = useTranslation();
  if (state === "failed" && workload?.failure) return <FailureNote workload={workload} />;
  if (state === "failed") {
    return (
      <Alert color="red" icon={<IconAlertCircle />} title={t("notebooks.remarks.failed")} style={WRAPPED}>
        {reason}
      </Alert>
    );
  }
  if (state !== "stopped" || !reason) return null;
  return (
    <Alert
      role="status"
      color="indigo"
      variant={stopped_for ? "light" : "default"}
      icon={stopped_for ? <IconZzz /> : <IconInfoCircle />}
      title={stopped_for && t(`notebooks.remarks.stoppedFor.${stopped_for}`)}
      style={WRAPPED}
    >
      {reason}
    </Alert>
  );
}

function StopWarning({ notebook, activity }: { notebook: Notebook; activity: NonNullable<Notebook["activity"]> }) {
  const { t } = useTranslation();
  const { left } = useWording();
  const extend = useExtendNotebook(notebook.id);
  const cause = activity.stops_for ?? "idle";
  return (
    <Alert color="orange" icon={<IconAlarm />} title={t(`notebooks.warning.${cause}`)}>
      <Group justify="space-between" wrap="nowrap">
        {/* An alert is read aloud each time that it changes, so the count keeps quiet. */}
        <span aria-live="off">
          {t(`notebooks.warning.${cause}Text`, { span: left(activity.stops_in_seconds ?? 0) })}
        </span>
        {cause === "idle" && notebook.mine && (
          <Button size="xs" color="orange" flex="none" loading={extend.isPending} onClick={() => extend.mutate(null)}>
            {t("notebooks.warning.keep")}
          </Button>
        )}
      </Group>
    </Alert>
  );
}

function MemoryKills({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { memory } = useWording();
  const to = useProjectPaths();
  const { id, mine, memory_kills: count, memory_killed_at: time, workload, hardware } = notebook;
  const limit = memory((workload?.hardware ?? hardware).memory_gb);
  return (
    <Alert color="red" icon={<IconStack3 />} title={t("notebooks.remarks.killed", { count })}>
      {t("notebooks.remarks.killedText", { limit, time: time ? format.dateTime(time) : "" })}{" "}
      {mine && <TextLink to={to.editNotebook(id)}>{t("notebooks.remarks.moreMemory")}</TextLink>}
    </Alert>
  );
}
