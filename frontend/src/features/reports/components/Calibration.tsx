import { Group, SimpleGrid, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type { Curve } from "@/features/reports/types";
import { useFormat } from "@/lib/useFormat";

import { CurveChart } from "./CurveChart";
import { Histogram } from "./Histogram";

const BINS = 10;

export function Calibration({ curve: { name, calibration }, picker }: { curve: Curve; picker: ReactNode }) {
  const { t } = useTranslation();
  const format = useFormat();
  const total = calibration.reduce((sum, { rows }) => sum + rows, 0);
  const gap = calibration.reduce((sum, bin) => sum + bin.rows * Math.abs(bin.predicted - bin.observed), 0) / total;
  const edges = Array.from({ length: BINS + 1 }, (_, place) => place / BINS);
  const counts = Array<number>(BINS).fill(0);
  for (const { predicted, rows } of calibration) counts[Math.max(0, Math.ceil(predicted * BINS) - 1)]! += rows;
  return (
    <Stack gap="sm">
      <Group gap="xs" wrap="nowrap">
        {picker}
        <Text miw={0}>{t("calibration.text", { name })}</Text>
      </Group>
      <SimpleGrid cols={2}>
        <CurveChart
          title={t("calibration.curve")}
          summary={t("calibration.gap", { gap: format.percent(gap) })}
          x={t("calibration.predicted")}
          y={t("calibration.observed")}
          lines={[
            { name: t("findings.model"), dots: true, points: calibration.map((bin) => [bin.predicted, bin.observed]) },
          ]}
          reference={{ name: t("calibration.perfect"), points: [0, 1].map((x) => [x, x]) }}
          describe={(index) => {
            const { rows, predicted, observed } = calibration[index]!;
            return {
              title: t("findings.rowCount", { count: rows }),
              rows: [
                { name: t("calibration.predicted"), value: format.percent(predicted) },
                { name: t("calibration.observed"), value: format.percent(observed) },
              ],
            };
          }}
        />
        <Stack gap={4} miw={0}>
          <Text fw={580}>{t("calibration.rows")}</Text>
          <Histogram spread={{ edges, counts }} axis={t("calibration.predicted")} label={t("calibration.rows")} />
        </Stack>
      </SimpleGrid>
    </Stack>
  );
}
