import { Anchor, Checkbox, Group, Table, UnstyledButton } from "@mantine/core";
import { IconArrowDown, IconArrowUp } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import type { TrackedRun } from "@/features/tracking/api/runs";
import { cellOf, partsOf, shortened } from "@/features/tracking/columns";
import classes from "@/features/tracking/components/tracking.module.css";
import { valueText } from "@/features/tracking/metrics";
import type { RunView } from "@/features/tracking/useRunView";
import { Duration } from "@/features/workloads/components/Duration";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

interface Column {
  key: string;
  title: string;
  kind?: string;
  right?: boolean;
  cell: (run: TrackedRun) => ReactNode;
}

export function RunTable({ view, runs }: { view: RunView; runs: TrackedRun[] }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const columns = useColumns(view);
  const { choice, choose } = view;
  const ids = runs.map(({ id }) => id);
  const chosen = ids.filter((id) => choice.includes(id)).length;
  return (
    <Table.ScrollContainer minWidth={0} type="native">
      <Table className={classes.table} verticalSpacing={7} horizontalSpacing="sm" fz={13}>
        <Table.Thead>
          <Table.Tr>
            <Heading view={view} column={{ key: "name", title: t("common.name") }}>
              <Checkbox
                size="xs"
                aria-label={t("tracking.chooseAll")}
                checked={chosen === ids.length}
                indeterminate={chosen > 0 && chosen < ids.length}
                onChange={() => choose(ids, chosen === 0)}
              />
            </Heading>
            {columns.map((column) => (
              <Heading key={column.key} view={view} column={column} />
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {runs.map((run) => (
            <Table.Tr key={run.id}>
              <Table.Td>
                <Group gap="sm" wrap="nowrap">
                  <Checkbox
                    size="xs"
                    aria-label={t("tracking.choose", { name: run.name })}
                    checked={choice.includes(run.id)}
                    onChange={({ target }) => choose([run.id], target.checked)}
                  />
                  <Anchor component={Link} to={to.trackedRun(run.id)} fw={540} truncate title={run.name}>
                    {run.name}
                  </Anchor>
                </Group>
              </Table.Td>
              {columns.map(({ key, right, cell }) => (
                <Table.Td key={key} ta={right ? "right" : undefined}>
                  {cell(run)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

function useColumns({ columns, which }: RunView): Column[] {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const experiment: Column = {
    key: "experiment",
    title: t("tracking.experiment"),
    cell: (run) => <TextLink to={to.experiment(run.experiment.id)}>{run.experiment.name}</TextLink>,
  };
  const logged = columns.map((key): Column => {
    const parts = partsOf(key)!;
    const right = parts.kind !== "params" && parts.kind !== "tags";
    const cell = (run: TrackedRun) => {
      const value = cellOf(run, parts);
      return (
        <span title={value?.toString()}>
          {right ? valueText(value, format.measure) : shortened(String(value ?? "–"))}
        </span>
      );
    };
    return { key, title: parts.name, kind: t(`tracking.kinds.${parts.kind}`), right, cell };
  });
  return [
    ...(which.experiment_id ? [] : [experiment]),
    { key: "status", title: t("common.state"), cell: (run) => <StateBadge state={run.status} /> },
    ...logged,
    { key: "started_at", title: t("tracking.started"), right: true, cell: (run) => <TimeAgo time={run.started_at} /> },
    {
      key: "duration",
      title: t("tracking.duration"),
      right: true,
      cell: (run) => <Duration from={run.started_at} to={run.ended_at} />,
    },
  ];
}

interface HeadingProps {
  view: RunView;
  column: Omit<Column, "cell">;
  children?: ReactNode;
}

function Heading({ view: { order, narrow }, column: { key, title, kind, right }, children }: HeadingProps) {
  const sort = order === key ? "ascending" : order === `-${key}` ? "descending" : undefined;
  const Arrow = sort === "ascending" ? IconArrowUp : IconArrowDown;
  return (
    <Table.Th aria-sort={sort} style={{ verticalAlign: "bottom" }}>
      <Group gap="sm" wrap="nowrap" justify={right ? "flex-end" : undefined} ta={right ? "right" : undefined}>
        {children}
        <UnstyledButton
          className={classes.heading}
          onClick={() => narrow({ order: sort === "ascending" ? `-${key}` : key })}
        >
          <span title={title}>
            {kind && <small>{kind}</small>} {title}
          </span>
          {sort && <Arrow size={13} style={{ flex: "none", marginBottom: 3 }} />}
        </UnstyledButton>
      </Group>
    </Table.Th>
  );
}
