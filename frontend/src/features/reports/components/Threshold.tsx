import { Box, Button, Group, SimpleGrid, Slider, Stack, Text } from "@mantine/core";
import { type ReactNode, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";

import { best, type Cut, cutsOf, nearest, separation } from "@/features/reports/cuts";
import type { Curve } from "@/features/reports/types";
import { useCutTip } from "@/features/reports/useCutTip";
import { useFormat } from "@/lib/useFormat";

import { CurveChart } from "./CurveChart";

interface Props {
  curve: Curve;
  initial: number;
  picker: ReactNode;
}

/** A slider over the thresholds at which the counts are known exactly, and where each falls on the two curves. */
export function Threshold({ curve, initial, picker }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const cuts = useMemo(() => cutsOf(curve), [curve]);
  const [wanted, setWanted] = useState(initial);
  const cut = nearest(cuts, wanted);
  const preset = (name: "bestF1" | "bestKs", { threshold }: Cut) => (
    <Button size="compact-sm" fz="xs" variant="default" onClick={() => setWanted(threshold)}>
      {t(`cuts.${name}`)}
    </Button>
  );
  return (
    <Stack gap="sm">
      <Group gap="xs" wrap="nowrap">
        {picker}
        <Text flex={1} miw={0}>
          {t("cuts.rule", { name: curve.name, threshold: format.measure(cut.threshold) })}
        </Text>
        {preset(
          "bestF1",
          best(cuts, ({ f1 }) => f1),
        )}
        {preset("bestKs", best(cuts, separation))}
      </Group>
      <Slider
        min={0}
        max={1}
        step={0.01}
        label={null}
        thumbLabel={t("views.threshold")}
        value={cut.threshold}
        onChange={(value) => setWanted(Math.round(value * 100) / 100)}
      />
      <Outcome cut={cut} />
      <Curves curve={curve} cuts={cuts} cut={cut} />
    </Stack>
  );
}

function Outcome({ cut }: { cut: Cut }) {
  const { t } = useTranslation();
  const format = useFormat();
  const figures = {
    precision: cut.precision === null ? "–" : format.percent(cut.precision),
    recall: format.percent(cut.recall),
    f1: format.score(cut.f1),
    flagged: format.percent(cut.flagged),
    found: format.count(cut.found),
    missed: format.count(cut.missed),
    falseAlarms: format.count(cut.falseAlarms),
    passed: format.count(cut.passed),
  };
  return (
    <SimpleGrid cols={4} spacing={8} verticalSpacing={8}>
      {(Object.keys(figures) as (keyof typeof figures)[]).map((name) => (
        <Box key={name} role="group" aria-label={t(`cuts.${name}`)} px="sm" py={6} bg="var(--page)" bdrs="md">
          <Text size="xs" c="dimmed">
            {t(`cuts.${name}`)}
          </Text>
          <Text data-value fz={17} fw={620} style={{ fontVariantNumeric: "tabular-nums" }}>
            {figures[name]}
          </Text>
        </Box>
      ))}
    </SimpleGrid>
  );
}

function Curves({ curve, cuts, cut }: { curve: Curve; cuts: Cut[]; cut: Cut }) {
  const { t } = useTranslation();
  const format = useFormat();
  const tip = useCutTip();
  const flagging = cuts.filter(({ precision }) => precision !== null);
  const share = curve.positives / (curve.positives + curve.negatives);
  const [model, baseline] = [t("findings.model"), t("findings.baseline")];
  return (
    <SimpleGrid cols={2}>
      <CurveChart
        title={t("cuts.roc")}
        summary={`${t("metrics.auc")} ${format.score(curve.auc)}`}
        x={t("cuts.fallout")}
        y={t("cuts.recall")}
        lines={[{ name: model, points: cuts.map(({ fallout, recall }) => [fallout, recall]) }]}
        reference={{ name: baseline, points: [0, 1].map((x) => [x, x]) }}
        marker={[cut.fallout, cut.recall]}
        describe={(index) => tip(cuts[index]!)}
      />
      <CurveChart
        title={t("cuts.precisionRecall")}
        summary={`${t("metrics.average_precision")} ${format.score(curve.average_precision)}`}
        x={t("cuts.recall")}
        y={t("cuts.precision")}
        lines={[{ name: model, step: true, points: flagging.map(({ recall, precision }) => [recall, precision!]) }]}
        reference={{ name: baseline, points: [0, 1].map((x) => [x, share]) }}
        marker={cut.precision === null ? undefined : [cut.recall, cut.precision]}
        describe={(index) => tip(flagging[index]!)}
      />
    </SimpleGrid>
  );
}
