import { Button, Group, Paper, Stack, Stepper, Text } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { Empty } from "@/components/Empty";
import { ErrorNote } from "@/components/ErrorNote";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { isOff, isOn, type Notebook, useNotebook, useStartNotebook } from "@/features/notebooks/api/notebooks";
import { StopButton } from "@/features/notebooks/components/Actions";
import { NotYours } from "@/features/notebooks/components/NotYours";
import { Obstacles } from "@/features/notebooks/components/Obstacles";
import { WhyOff } from "@/features/notebooks/components/Remarks";
import { SizeText } from "@/features/notebooks/components/Settings";
import { parseSource } from "@/features/notebooks/sources";
import { useCanStart } from "@/features/notebooks/useCanStart";
import { useEntering } from "@/features/notebooks/useEntering";
import { Log } from "@/features/workloads/components/Log";
import { Waiting } from "@/features/workloads/components/Waiting";
import { useProjectPaths, useRouteParam } from "@/lib/route";
import { useNow } from "@/lib/useNow";

const STEPS = ["queued", "starting", "running"];
/** In milliseconds. A start that takes longer is building an environment or cloning, and its log tells how far it is. */
const USUAL_START = 10_000;

/** Waits until the notebook runs, and leaves for JupyterLab: at the file `?path=`, or at a new one about `?from=`. */
export function OpenNotebookPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const query = useNotebook(useRouteParam("notebookId"), { awaited: true });
  return (
    <Loaded query={query} page>
      {(notebook) => (
        <Page
          title={notebook.name}
          badge={<StateBadge state={notebook.state} size="lg" />}
          parent={{ label: t("notebooks.steps.back"), to: to.notebook(notebook.id) }}
          description={<SizeText hardware={notebook.hardware} />}
          actions={notebook.mine && notebook.state !== "running" && <StopButton notebook={notebook} />}
        >
          {!notebook.mine ? (
            <NotYours owner={notebook.owner} />
          ) : isOn(notebook) ? (
            <Progress key={notebook.workload?.id} notebook={notebook} />
          ) : (
            <Stopped notebook={notebook} />
          )}
        </Page>
      )}
    </Loaded>
  );
}

function Progress({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [params] = useSearchParams();
  const source = parseSource(params.get("from"));
  const { id, state, reason, node, workload } = notebook;
  const { error, needsClick, proceed } = useEntering(notebook, params.get("path") ?? "", source);
  const step = STEPS.indexOf(state);
  const since = Date.parse(workload?.attempts.at(-1)?.created_at ?? "");
  const slow = useNow(1000) - since > USUAL_START && state === "starting";
  const halted = Boolean(error) || needsClick;
  return (
    <>
      <Paper withBorder p="xl">
        <Stepper active={step} size="sm" allowNextStepsSelect={false} aria-live="polite">
          <Stepper.Step
            label={t("notebooks.steps.queue")}
            description={node ? t("notebooks.onNode", { node }) : t("notebooks.steps.queueText")}
            loading={step === 0}
          />
          <Stepper.Step
            label={t("notebooks.steps.start")}
            description={(step === 1 && reason) || t("notebooks.steps.startText")}
            loading={step === 1}
          />
          <Stepper.Step
            label={t("notebooks.steps.open")}
            description={t("notebooks.steps.openText")}
            loading={step === 2 && !halted}
          />
        </Stepper>
      </Paper>
      {/* Most starts pass through the queue in a moment, with nothing to explain. */}
      {workload && state === "queued" && workload.reason && <Waiting workload={workload} />}
      {workload && slow && <Log title={t("log.title")} workloadId={workload.id} height={320} />}
      {halted && (
        <Stack gap="sm">
          <ErrorNote error={error} />
          {source && needsClick && <Text>{t(`notebooks.opening.about.${source.kind}`)}</Text>}
          <Group gap="xs">
            <Button onClick={proceed}>{t(error ? "common.retry" : "notebooks.steps.write")}</Button>
            {source && (
              <Button component={Link} to={to.openNotebook(id)} replace variant="default">
                {t("notebooks.steps.without")}
              </Button>
            )}
          </Group>
        </Stack>
      )}
    </>
  );
}

function Stopped({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const start = useStartNotebook({ inlineError: true });
  const canStart = useCanStart();
  const { id, state, workload } = notebook;
  return (
    <>
      <WhyOff notebook={notebook} />
      {!canStart && <Obstacles />}
      <Paper withBorder>
        <Empty icon={IconPlayerPlay} title={t("notebooks.steps.stopped")} text={t("notebooks.steps.stoppedText")}>
          <Button disabled={!canStart} loading={start.isPending || !isOff(notebook)} onClick={() => start.mutate(id)}>
            {t("notebooks.start")}
          </Button>
        </Empty>
      </Paper>
      <ErrorNote error={start.error} />
      {state === "failed" && workload && <Log title={t("log.title")} workloadId={workload.id} />}
    </>
  );
}
