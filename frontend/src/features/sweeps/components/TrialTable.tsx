import { Badge, Box, Button, Table, Text, UnstyledButton } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { StateBadge } from "@/components/StateBadge";
import type { Sweep, Trial } from "@/features/sweeps/api/sweeps";
import { OBJECTIVE } from "@/features/sweeps/axes";
import { bestFirst, shortNames } from "@/features/sweeps/ranking";
import { valueText } from "@/features/sweeps/rows";
import type { Selection } from "@/features/sweeps/useSelection";
import { Duration } from "@/features/workloads/components/Duration";
import { useParameters } from "@/lib/choice";
import { PAGE_SIZE } from "@/lib/listing";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

import classes from "./sweeps.module.css";
import { TrialLink } from "./TrialLink";

const NUMBER = "@number";
const MOST_COMPARED = 20;

/** `all` has the skipped trials too, which have no line among the parallel coordinates. */
export function TrialTable({ sweep, all, selection }: { sweep: Sweep; all: Trial[]; selection: Selection }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const format = useFormat();
  const [params, update] = useParameters();
  const [order, reversed] = [params.get("order") ?? OBJECTIVE, params.has("reversed")];
  const page = Math.max(1, Number.parseInt(params.get("page") ?? "", 10) || 1);
  const isBrushed = selection.brushes.size > 0;
  const names = shortNames(sweep.space.map(({ name }) => name));

  const ranked = bestFirst(isBrushed ? selection.trials : all, sweep.objective.goal);
  const read = selection.axes.find(({ key }) => key === order)?.read ?? (({ number }: Trial) => number);
  const sorted = order === OBJECTIVE ? [...ranked] : [...ranked].sort((a, b) => (read(a) ?? 0) - (read(b) ?? 0));
  const rows = (reversed ? sorted.reverse() : sorted).slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const compared = ranked.flatMap(({ tracked_run_id }) => tracked_run_id ?? []).slice(0, MOST_COMPARED);

  function heading(key: string, title: string, hint = title) {
    const rises = reversed === (key === OBJECTIVE && sweep.objective.goal === "maximize");
    return (
      <Table.Th
        key={key}
        ta={key === NUMBER ? undefined : "right"}
        aria-sort={key !== order ? undefined : rises ? "ascending" : "descending"}
      >
        <UnstyledButton
          className={classes.sorter}
          title={hint}
          onClick={() => update({ order: key, reversed: key === order && !reversed ? "1" : null, page: null })}
        >
          {title}
          {key === order && <span aria-hidden>{rises ? " ↑" : " ↓"}</span>}
        </UnstyledButton>
      </Table.Th>
    );
  }

  return (
    <Section
      flush
      title={t("sweeps.trials")}
      description={isBrushed && t("sweeps.picked", { picked: ranked.length, count: all.length })}
      actions={
        compared.length > 1 && (
          <Button component={Link} to={to.compareRuns(compared)} variant="default" size="xs">
            {t(ranked.length > MOST_COMPARED ? "sweeps.compareBest" : "sweeps.compare", { count: compared.length })}
          </Button>
        )
      }
    >
      <Table.ScrollContainer minWidth={0} type="native">
        <Table>
          <Table.Thead>
            <Table.Tr>
              {heading(NUMBER, t("sweeps.trial"))}
              <Table.Th>{t("common.state")}</Table.Th>
              {heading(OBJECTIVE, sweep.objective.metric)}
              {[...names].map(([name, title]) => heading(name, title, name))}
              <Table.Th ta="right">{t("sweeps.took")}</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody onPointerLeave={() => selection.point(null)}>
            {rows.map((trial) => (
              <Table.Tr
                key={trial.id}
                className={classes.row}
                data-pointed={trial.id === selection.pointed || undefined}
                onPointerEnter={() => selection.point(trial.id)}
              >
                <Table.Td w={70}>
                  <TrialLink sweep={sweep} trial={trial}>
                    #{trial.number}
                  </TrialLink>
                </Table.Td>
                <Table.Td>
                  <Outcome trial={trial} isBest={trial.id === sweep.best?.id} />
                </Table.Td>
                <Table.Td ta="right" {...(trial.state === "succeeded" ? { fw: 560 } : { c: "dimmed" })}>
                  {format.measure(trial.value)}
                </Table.Td>
                {sweep.space.map(({ name }) => (
                  <Table.Td key={name} ta="right" maw={220} style={{ overflowWrap: "break-word" }}>
                    {valueText(trial.params[name])}
                  </Table.Td>
                ))}
                <Table.Td ta="right" c="dimmed" style={{ whiteSpace: "nowrap" }}>
                  <Duration from={trial.started_at ?? null} to={trial.finished_at} />
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
      {ranked.length === 0 && (
        <Text c="dimmed" ta="center" p="lg">
          {t("sweeps.nonePicked")}
        </Text>
      )}
      <Pager count={ranked.length} page={page} onChange={(next) => update({ page: next > 1 ? String(next) : null })} />
    </Section>
  );
}

function Outcome({ trial: { state, reason }, isBest }: { trial: Trial; isBest: boolean }) {
  const { t } = useTranslation();
  return (
    <Box display="flex" maw={400} style={{ gap: 8, alignItems: "center" }}>
      <StateBadge state={state} />
      {isBest && <Badge color="orange">{t("sweeps.best")}</Badge>}
      <Text size="xs" c="dimmed" lineClamp={2} title={reason} style={{ overflowWrap: "anywhere" }}>
        {reason.replace(/^Pruned: /, "")}
      </Text>
    </Box>
  );
}
