import { Group, SimpleGrid, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { best, cutsOf, separation } from "@/features/reports/cuts";
import type { Curve } from "@/features/reports/types";
import { useCutTip } from "@/features/reports/useCutTip";
import { useFormat } from "@/lib/useFormat";

import { CurveChart } from "./CurveChart";

/** How far the scores set a class apart from the rest (KS), and how rich in it the highest-scoring rows are (lift). */
export function Ranking({ curve, picker }: { curve: Curve; picker: ReactNode }) {
  const { t } = useTranslation();
  const format = useFormat();
  const tip = useCutTip();
  const cuts = cutsOf(curve);
  const flagging = cuts.filter(({ lift }) => lift !== null);
  const widest = best(cuts, separation);
  const tenth = best(flagging, ({ flagged }) => -Math.abs(flagged - 0.1));
  return (
    <Stack gap="sm">
      <Group gap="xs" wrap="nowrap">
        {picker}
        <Text miw={0}>
          {t("cuts.top", {
            name: curve.name,
            flagged: format.percent(tenth.flagged, 0),
            recall: format.percent(tenth.recall, 0),
            lift: format.count(Math.round(tenth.lift! * 10) / 10),
          })}
        </Text>
      </Group>
      <SimpleGrid cols={2}>
        <CurveChart
          title={t("cuts.ksCurve")}
          summary={`${t("metrics.ks")} ${format.score(curve.ks)}`}
          x={t("views.threshold")}
          y={t("cuts.flagged")}
          plain="x"
          lines={[
            { name: curve.name, points: cuts.map(({ threshold, recall }) => [threshold, recall]) },
            { name: t("cuts.others"), points: cuts.map(({ threshold, fallout }) => [threshold, fallout]) },
          ]}
          reference={{
            name: t("cuts.widest"),
            points: [widest.fallout, widest.recall].map((y) => [widest.threshold, y]),
          }}
          describe={(index) => tip(cuts[index]!)}
        />
        <CurveChart
          title={t("cuts.liftCurve")}
          x={t("cuts.flagged")}
          y={t("cuts.lift")}
          plain="y"
          lines={[{ name: t("findings.model"), points: flagging.map(({ flagged, lift }) => [flagged, lift!]) }]}
          reference={{ name: t("findings.baseline"), points: [0, 1].map((x) => [x, 1]) }}
          describe={(index) => tip(flagging[index]!)}
        />
      </SimpleGrid>
    </Stack>
  );
}
