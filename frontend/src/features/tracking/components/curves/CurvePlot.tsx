import { Text } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { Facts } from "@/components/Facts";
import { Probed, type Reading } from "@/components/chart/Probed";
import { extent, type Range, spanScale, tickLabels } from "@/components/chart/scales";
import type { Curve } from "@/features/tracking/api/curves";
import { pointAt, snapped, trend } from "@/features/tracking/lines";
import { valueText } from "@/features/tracking/metrics";
import { useFormat } from "@/lib/useFormat";

import { type Line, seriesOf, type Source, valueScale } from "./drawing";

export interface Drawing {
  smoothing: number;
  log: boolean;
  /** Lets far values leave the chart. */
  fit: boolean;
  /** Values that the y axis reaches whatever the data. */
  floor?: number[];
  /** The values are shares of 1. */
  percent?: boolean;
}

interface Props extends Drawing {
  title: string;
  sources: Source[];
  curves: Curve[];
  unit: "steps" | "seconds";
  zoom: Range | null;
  height: number;
  onZoom: (range: Range | null) => void;
}

const GLYPHS = { NaN: "◆", Infinity: "▲", "-Infinity": "▼" };
const MOST_ROWS = 20;
/** How much of the axis, to either side, the pointer covers. */
const REACH = 1 / 250;

export function CurvePlot(props: Props) {
  const { title, sources, curves, unit, zoom, height, onZoom, smoothing, log, fit, floor, percent } = props;
  const { t, i18n } = useTranslation();
  const format = useFormat();
  const x = useMemo(() => {
    const scale = spanScale(zoom ?? extent(curves.flatMap((curve) => curve.x)) ?? [0, 1], unit);
    const onClock = unit === "seconds" && scale.ends[1] - scale.ends[0] >= 5;
    const plain = tickLabels(scale.ticks, i18n.language).map((text) => (unit === "steps" ? text : `${text}s`));
    return { scale, labels: onClock ? scale.ticks.map(clock) : plain };
  }, [curves, zoom, unit, i18n.language]);
  const span = x.scale.ends[1] - x.scale.ends[0];
  const lines = useMemo(
    () =>
      sources.flatMap((source): Line[] => {
        const curve = curves.find(({ run_id, name }) => run_id === source.runId && name === source.name);
        return curve ? [{ ...source, curve, smoothed: trend(curve, smoothing, span) }] : [];
      }),
    [sources, curves, smoothing, span],
  );
  const y = useMemo(() => {
    const scale = valueScale(lines, { log, fit, floor });
    const labels = percent ? scale.ticks.map((tick) => format.percent(tick)) : tickLabels(scale.ticks, i18n.language);
    return { scale, labels };
  }, [lines, log, fit, floor, percent, format, i18n.language]);
  const series = useMemo(() => seriesOf(lines, y.scale, smoothing > 0), [lines, y, smoothing]);

  const text = (value: number | string | null | undefined) =>
    valueText(value, percent ? format.percent : format.measure);

  const place = (at: number) =>
    unit === "steps"
      ? t("tracking.atStep", { step: at })
      : t("tracking.atTime", { time: at < 60 ? `${format.measure(at)}s` : clock(at) });

  function read(target: number): Reading | null {
    const around = snapped(curves, target);
    const reach = REACH * span;
    const points = lines
      .map((line) => ({ line, index: pointAt(line.curve, around ?? NaN, reach) }))
      .filter(({ index }) => index >= 0);
    const at = points.length === 1 ? points[0]!.line.curve.x[points[0]!.index] : around;
    if (at === undefined) return null;
    const rows = points.map(({ line: { curve, smoothed, label, colour }, index }) => {
      const [own, drawn] = [curve.x[index]!, smoothed[index] ?? null];
      const logged = curve.values[index] ?? curve.non_finite.find((each) => each.index === index)?.value;
      const notes = [
        smoothing > 0 && drawn !== null && t("tracking.smoothed", { value: text(drawn) }),
        unit === "steps" && own !== at && t("tracking.atOwnStep", { step: own }),
      ];
      const dot = drawn === null ? undefined : { x: own, y: drawn };
      return { name: label, colour, value: text(logged), note: notes.filter(Boolean).join(" · "), dot };
    });
    rows.sort((a, b) => (b.dot?.y ?? Number.MAX_VALUE) - (a.dot?.y ?? Number.MAX_VALUE));
    return { x: at, title: place(at), rows: rows.slice(0, MOST_ROWS) };
  }

  const any = (holds: (curve: Curve) => unknown) => lines.some(({ curve }) => holds(curve));
  const count = lines.reduce((sum, { curve }) => sum + curve.finite, 0);
  const odd = new Set(
    lines.flatMap(({ curve }) => curve.non_finite.map(({ value }) => `${GLYPHS[value]} ${text(value)}`)),
  );
  return (
    <>
      <Probed {...{ x, y, series, height, read, onZoom }} label={t("tracking.chartOf", { name: title })} />
      <Text component="div" fz={11} c="dimmed">
        <Facts>
          {t(any((curve) => curve.means) ? "tracking.thinned" : "tracking.points", { count })}
          {[...odd].map((key) => (
            <Text key={key} span inherit fw={560} c="var(--mantine-color-error)">
              {key}
            </Text>
          ))}
          {any((curve) => curve.numbered) && t("tracking.numbered")}
          {log &&
            any((curve) => curve.values.some((value) => value !== null && value <= 0)) &&
            t("tracking.notPositive")}
        </Facts>
      </Text>
    </>
  );
}

/** 75 seconds are 1:15. */
function clock(seconds: number): string {
  const whole = Math.round(Math.abs(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (part: number) => String(part).padStart(2, "0");
  return `${seconds < 0 ? "−" : ""}${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}
