import { Center, SimpleGrid, Text } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { valueAxes } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { useCurves } from "@/features/runs/api/curves";
import type { Run } from "@/features/runs/api/runs";
import { isActive } from "@/features/workloads/api/workloads";
import { useServerText } from "@/i18n/useServerText";
import { useFormat } from "@/lib/useFormat";

const HEIGHT = 240;

type Unit = "epoch" | "round" | "iteration" | "trial";

/** What a step along the curve is, for the learners that do not count epochs. */
const UNITS: Record<string, Unit> = {
  boosted_trees: "round",
  random_forest: "round",
  linear: "iteration",
  kmeans: "iteration",
  auto: "trial",
};

interface Props {
  run: Run;
  titleOf: (node: string) => string;
}

export function Curves({ run, titleOf }: Props) {
  const { t } = useTranslation();
  const curves = useCurves(run);
  const unitOf = (node: string) => UNITS[run.graph.nodes.find(({ id }) => id === node)?.component ?? ""] ?? "epoch";
  if (curves.data?.length === 0 && !isActive(run)) return null;
  return (
    <Section title={t("curves.title")}>
      <Loaded query={curves}>
        {(all) => {
          const nodes = [...new Set(all.map((curve) => curve.node))];
          if (nodes.length === 0) {
            return (
              <Center h={HEIGHT} bg="var(--page)" bdrs="md">
                <Text c="dimmed">{t("curves.waiting")}</Text>
              </Center>
            );
          }
          return (
            <SimpleGrid cols={Math.min(nodes.length, 2)}>
              {nodes.map((node) => (
                <div key={node}>
                  {nodes.length > 1 && <Text fw={560}>{titleOf(node)}</Text>}
                  <NodeCurves curves={all} node={node} unit={unitOf(node)} />
                </div>
              ))}
            </SimpleGrid>
          );
        }}
      </Loaded>
    </Section>
  );
}

function NodeCurves({ curves, node, unit }: { curves: Schemas["CurveOut"][]; node: string; unit: Unit }) {
  const { t } = useTranslation();
  const text = useServerText();
  const format = useFormat();
  const option = useMemo((): ChartOption => {
    const { grid, xAxis, yAxis } = valueAxes(t(`curves.${unit}`), t("curves.loss"));
    return {
      grid: { ...grid, top: 32 },
      xAxis: {
        ...xAxis,
        min: "dataMin",
        max: "dataMax",
        minInterval: 1,
        splitLine: { show: false },
        axisPointer: { label: { precision: 0 } },
      },
      yAxis: { ...yAxis, axisLabel: { formatter: format.measure } },
      legend: { top: 0, right: 0, icon: "roundRect", itemHeight: 3, itemWidth: 14 },
      tooltip: { trigger: "axis", valueFormatter: (value) => format.measure(Number(value)) },
      series: curves
        .filter((curve) => curve.node === node)
        .map(({ name, steps, values }) => ({
          type: "line",
          name: text(`curves.${name}`, name.replaceAll("_", " ")),
          showSymbol: steps.length === 1,
          data: steps.map((step, index) => [step, values[index]]),
        })),
    };
  }, [curves, node, unit, t, text, format]);
  return <Chart option={option} height={HEIGHT} label={t("curves.label")} />;
}
