import { Badge, Box, Button, Group, Table, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { Section } from "@/components/Section";
import { distinctNames } from "@/features/reports/findings";
import { beats, inOrder, useMetricText } from "@/features/reports/metrics";
import { rangeOf } from "@/features/reports/range";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

import { Bar } from "./Bar";
import { Score } from "./Score";

const OTHER_METRICS = 2;

interface Props {
  board: Schemas["Leaderboard"];
  titleOf: (node: string) => string;
  /** The pipeline that builds the chosen model, if the node left one. */
  pipelineId?: string | null;
}

export function Leaderboard({ board, titleOf, pipelineId }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const format = useFormat();
  const text = useMetricText();
  const { metric, entries, baseline, rows, folds } = board;
  const others = inOrder(entries[0]?.scores ?? {})
    .filter((name) => name !== metric)
    .slice(0, OTHER_METRICS);
  const names = distinctNames(entries.map(({ name, model_node }) => ({ name, node: model_node })));
  const isTimed = entries.some(({ seconds }) => seconds !== null);
  const range = rangeOf([
    [baseline[metric] ?? 0],
    ...entries.map(({ scores, spread }): [number, number?] => [scores[metric] ?? 0, spread[metric]]),
  ]);
  const ranking = { node: titleOf(board.node), metric: text.title(metric), count: rows };

  const cells = (scores: Record<string, number>, spread: Record<string, number>, isChosen: boolean) => (
    <>
      <Table.Td ta="right" fw={600}>
        <Score metric={metric} value={scores[metric]} spread={spread[metric]} />
      </Table.Td>
      <Table.Td px={0} w="14%">
        <Bar value={scores[metric] ?? 0} spread={spread[metric]} range={range} tone={isChosen ? undefined : "muted"} />
      </Table.Td>
      {others.map((name) => (
        <Table.Td key={name} ta="right">
          <Score metric={name} value={scores[name]} />
        </Table.Td>
      ))}
    </>
  );

  return (
    <Section
      flush
      title={t("leaderboard.title")}
      actions={
        pipelineId && (
          <Button component={Link} to={to.pipeline(pipelineId)} variant="default" size="xs">
            {t("leaderboard.openPipeline")}
          </Button>
        )
      }
      description={`${folds ? t("leaderboard.byFolds", { ...ranking, folds }) : t("leaderboard.byRows", ranking)} ${t(beats(metric, 0, 1) ? "findings.lowerIsBetter" : "findings.higherIsBetter")}`}
    >
      <Box mah={460} tabIndex={0} style={{ overflow: "auto" }}>
        <Table stickyHeader aria-label={t("leaderboard.title")}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>{t("findings.model")}</Table.Th>
              <Table.Th ta="right">{text.title(metric)}</Table.Th>
              <Table.Th aria-hidden />
              {others.map((name) => (
                <Table.Th key={name} ta="right">
                  {text.title(name)}
                </Table.Th>
              ))}
              {isTimed && <Table.Th ta="right">{t("leaderboard.time")}</Table.Th>}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {entries.map(({ scores, spread, detail, seconds, chosen }, place) => (
              <Table.Tr key={place}>
                <Table.Td>
                  <Group gap={6} style={{ rowGap: 0 }}>
                    <Text fw={chosen ? 620 : 480}>{names[place]}</Text>
                    {chosen && <Badge size="sm">{t("leaderboard.chosen")}</Badge>}
                  </Group>
                  <Text size="xs" c="dimmed">
                    {detail}
                  </Text>
                </Table.Td>
                {cells(scores, spread, chosen)}
                {isTimed && <Table.Td ta="right">{seconds === null ? "–" : format.duration(seconds)}</Table.Td>}
              </Table.Tr>
            ))}
            {metric in baseline && (
              <Table.Tr c="dimmed">
                <Table.Td>{t("findings.baseline")}</Table.Td>
                {cells(baseline, {}, false)}
                {isTimed && <Table.Td />}
              </Table.Tr>
            )}
          </Table.Tbody>
        </Table>
      </Box>
    </Section>
  );
}
