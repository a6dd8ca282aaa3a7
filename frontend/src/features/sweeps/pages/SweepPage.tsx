import { Alert, Button, Paper, Text } from "@mantine/core";
import { IconAlertTriangle, IconGridDots, IconPlayerStop } from "@tabler/icons-react";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Section } from "@/components/Section";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { type Sweep, type Trial, useSweep, useTrials } from "@/features/sweeps/api/sweeps";
import { BestTrial } from "@/features/sweeps/components/BestTrial";
import { History } from "@/features/sweeps/components/charts/History";
import { ParallelCoordinates } from "@/features/sweeps/components/charts/ParallelCoordinates";
import { Importances } from "@/features/sweeps/components/Importances";
import { Progress } from "@/features/sweeps/components/Progress";
import { SweepActions } from "@/features/sweeps/components/SweepActions";
import classes from "@/features/sweeps/components/sweeps.module.css";
import { TrialTable } from "@/features/sweeps/components/TrialTable";
import { bestFirst } from "@/features/sweeps/ranking";
import { useSelection } from "@/features/sweeps/useSelection";
import { Curves } from "@/features/tracking/components/Curves";
import { useProjectPaths, useRouteParam } from "@/lib/route";

const MOST_CURVES = 20;

export function SweepPage() {
  return (
    <Loaded query={useSweep(useRouteParam("sweepId"))} page>
      {(sweep) => <SweepView key={sweep.id} sweep={sweep} />}
    </Loaded>
  );
}

function SweepView({ sweep }: { sweep: Sweep }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { objective, pruning, job_id, pipeline_id } = sweep;
  const source = job_id ? to.job(job_id) : pipeline_id && to.pipeline(pipeline_id);
  const stopped = sweep.state === "cancelled";
  return (
    <Page
      title={sweep.name}
      badge={<StateBadge state={stopped ? "stopped" : sweep.state} size="lg" />}
      parent={{ label: t("nav.sweeps"), to: to.sweeps }}
      actions={<SweepActions sweep={sweep} />}
      description={
        <Facts>
          {source ? <TextLink to={source}>{sweep.source_name}</TextLink> : sweep.source_name}
          {t(`sweeps.aim.${objective.goal}`, { metric: objective.metric })}
          {t(`sweeps.samplers.${sweep.sampler}`)}
          <span title={pruning.metric ?? undefined}>{t(`sweeps.pruning.${pruning.method}`)}</span>
          {t("sweeps.parallelCount", { count: sweep.parallel })}
          {sweep.owner}
        </Facts>
      }
    >
      {sweep.reason && (
        <Alert
          color={stopped ? "gray" : "red"}
          icon={stopped ? <IconPlayerStop size={18} /> : <IconAlertTriangle size={18} />}
          style={{ overflowWrap: "anywhere" }}
        >
          {sweep.reason}
        </Alert>
      )}
      <Progress sweep={sweep} />
      <Loaded query={useTrials(sweep)}>
        {(trials) =>
          trials.length ? (
            <Trials sweep={sweep} all={trials} />
          ) : (
            <Paper withBorder>
              <Empty
                icon={IconGridDots}
                title={t("sweeps.noTrials")}
                text={sweep.state === "running" ? t("sweeps.noTrialsText") : undefined}
              />
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}

function Trials({ sweep, all }: { sweep: Sweep; all: Trial[] }) {
  const { t } = useTranslation();
  const run = useMemo(() => all.filter(({ state }) => state !== "skipped"), [all]);
  const selection = useSelection(sweep, run);
  const { objective, pruning } = sweep;
  const logged = selection.settled.filter(
    ({ state, value, started_at }) => started_at && (state !== "failed" || value !== null),
  );
  // In the order of their numbers, so that a curve keeps its colour while the ranking changes.
  const drawn = bestFirst(logged, objective.goal)
    .slice(0, MOST_CURVES)
    .sort((a, b) => a.number - b.number);
  return (
    <>
      <div className={classes.split}>
        <Section title={t("sweeps.history")}>
          {sweep.best ? (
            <History sweep={sweep} trials={run} />
          ) : (
            <Text c="dimmed">{t("sweeps.noHistory", { metric: objective.metric })}</Text>
          )}
        </Section>
        <BestTrial sweep={sweep} />
        <Section
          title={t("sweeps.parallel")}
          description={t("sweeps.parallelText")}
          actions={
            selection.brushes.size > 0 && (
              <Button variant="default" size="xs" onClick={selection.clear}>
                {t("sweeps.clear")}
              </Button>
            )
          }
        >
          <ParallelCoordinates sweep={sweep} trials={run} selection={selection} />
        </Section>
        <Importances sweep={sweep} />
      </div>
      <TrialTable sweep={sweep} all={all} selection={selection} />
      {drawn.length > 0 && (
        <Section
          title={t("sweeps.curves")}
          description={logged.length > MOST_CURVES && t("sweeps.curvesText", { count: MOST_CURVES })}
        >
          <Curves
            runIds={drawn.flatMap(({ tracked_run_id }) => tracked_run_id ?? [])}
            first={pruning.metric ?? objective.metric}
          />
        </Section>
      )}
    </>
  );
}
