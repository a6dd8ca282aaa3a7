import { SimpleGrid } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { valueAxes } from "@/components/chart/axes";
import { Chart, type ChartOption } from "@/components/chart/Chart";
import { useFormat } from "@/lib/useFormat";

type Point = [number, number];

export function ResidualPlots({ residuals: { actual, predicted } }: { residuals: Schemas["Residuals"] }) {
  const { t } = useTranslation();
  const format = useFormat();

  const [fit, errors] = useMemo(() => {
    const [low, high] = [Math.min(...predicted), Math.max(...predicted)];
    /** A scatter against the prediction, with the line on which a perfect model's points would lie. */
    const plot = (name: string, y: (actual: number, predicted: number) => number): ChartOption => ({
      ...valueAxes(t("report.predicted"), name),
      tooltip: {
        formatter: (item) => {
          const [across, up] = (item as unknown as { value: Point }).value;
          return `${t("report.predicted")}: ${format.measure(across)}\n${name}: ${format.measure(up)}`;
        },
      },
      series: [
        {
          type: "scatter",
          symbolSize: 6,
          itemStyle: { opacity: 0.65 },
          data: predicted.map((x, row) => [x, y(actual[row]!, x)]),
        },
        {
          type: "line",
          silent: true,
          symbol: "none",
          lineStyle: { type: "dashed", width: 1.5 },
          data: [low, high].map((x) => [x, y(x, x)]),
        },
      ],
    });
    return [plot(t("report.actual"), (value) => value), plot(t("report.residual"), (value, guess) => value - guess)];
  }, [actual, predicted, t, format]);

  return (
    <SimpleGrid cols={2}>
      <Chart option={fit} height={240} label={t("report.fitPlot")} />
      <Chart option={errors} height={240} label={t("report.residualPlot")} />
    </SimpleGrid>
  );
}
