import { useWindowEvent } from "@mantine/hooks";
import {
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";

import { Chart, type ChartOption } from "./Chart";
import classes from "./probed.module.css";
import { type Range, type Scale, share } from "./scales";

export interface Axis {
  scale: Scale;
  /** One for each tick. */
  labels: string[];
}

export interface Reading {
  /** The x that the values belong to, near the pointer's. */
  x: number;
  title: string;
  rows: { name: string; value: string; note?: string; colour?: string; dot?: { x: number; y: number } }[];
}

interface Props {
  x: Axis;
  y: Axis;
  /** In the units of each scale's `place`. */
  series: ChartOption["series"];
  height: number;
  label: string;
  read: (x: number) => Reading | null;
  /** Given a range that was dragged over, or null for the whole. */
  onZoom?: (range: Range | null) => void;
  /** Stands under the values in the tip. */
  detail?: (x: number) => ReactNode;
}

const LETTER_WIDTH = 6.8;
const SHORTEST_DRAG = 6;
const GAP = 12;
const KEY_STRIDE = 1 / 40;

/** A chart that tells its values to the pointer and the arrow keys, and zooms by a drag or with + and −. */
export function Probed({ x, y, series, height, label, read, onZoom, detail }: Props) {
  const [at, setAt] = useState<number | null>(null);
  const [level, setLevel] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const margins = useMemo(() => {
    const longest = Math.max(3, ...y.labels.map((text) => text.length));
    return { top: 12, right: 16, bottom: 24, left: Math.ceil(12 + LETTER_WIDTH * longest) };
  }, [y]);
  const option = useMemo(
    (): ChartOption => ({
      grid: { ...margins, outerBoundsMode: "none" },
      xAxis: { ...drawn(x), splitLine: { show: false } },
      yAxis: { ...drawn(y), axisLine: { show: false } },
      series,
    }),
    [x, y, series, margins],
  );

  const [from, to] = x.scale.ends;
  const valueAt = (part: number) => from + part * (to - from);
  const reading = at === null ? null : read(valueAt(at));
  const distances =
    reading?.rows.map(({ dot }) => (dot && Math.abs(share(y.scale, dot.y) - (level ?? NaN))) || Infinity) ?? [];
  const closest = distances.length > 1 && level !== null ? distances.indexOf(Math.min(...distances)) : -1;
  const percent = (part: number) => `${100 * part}%`;

  function partOf({ clientX, currentTarget }: PointerEvent) {
    const box = currentTarget.getBoundingClientRect();
    return clamp((clientX - box.left) / box.width);
  }

  function release(event: PointerEvent) {
    const part = partOf(event);
    setAnchor(null);
    if (anchor !== null && Math.abs(part - anchor) * event.currentTarget.clientWidth >= SHORTEST_DRAG) {
      onZoom?.([valueAt(Math.min(anchor, part)), valueAt(Math.max(anchor, part))]);
    }
  }

  function press(event: KeyboardEvent) {
    const part = at ?? 1;
    const zoomIn = () => onZoom?.([valueAt(part / 2), valueAt((1 + part) / 2)]);
    const action = {
      ArrowLeft: () => setAt(clamp(part - KEY_STRIDE)),
      ArrowRight: () => setAt(clamp(part + KEY_STRIDE)),
      Home: () => setAt(0),
      End: () => setAt(1),
      "+": zoomIn,
      "=": zoomIn,
      "-": () => onZoom?.(null),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    setLevel(null);
    action();
  }

  return (
    <div className={classes.frame}>
      <Chart option={option} height={height} label={label} />
      <div
        role="application"
        aria-label={label}
        tabIndex={0}
        className={classes.surface}
        style={margins}
        onPointerMove={(event) => {
          const box = event.currentTarget.getBoundingClientRect();
          setAt(partOf(event));
          setLevel((box.bottom - event.clientY) / box.height);
        }}
        onPointerLeave={() => setAt(null)}
        onPointerDown={(event) => {
          if (!onZoom || event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setAnchor(partOf(event));
        }}
        onPointerUp={release}
        onPointerCancel={() => setAnchor(null)}
        onDoubleClick={() => onZoom?.(null)}
        onKeyDown={press}
        onBlur={() => setAt(null)}
      >
        {anchor !== null && at !== null && (
          <div
            className={classes.chosen}
            style={{ left: percent(Math.min(anchor, at)), width: percent(Math.abs(at - anchor)) }}
          />
        )}
        {reading && anchor === null && (
          <>
            <div className={classes.rule} style={{ left: percent(clamp(share(x.scale, reading.x))) }} />
            {reading.rows.map(({ dot, colour }, index) => {
              const [left, bottom] = dot ? [share(x.scale, dot.x), share(y.scale, dot.y)] : [NaN, NaN];
              if (left !== clamp(left) || bottom !== clamp(bottom)) return null;
              const style = { left: percent(left), bottom: percent(bottom), background: colour };
              return <i key={index} className={classes.dot} style={style} />;
            })}
            <Tip reading={reading} closest={closest} part={clamp(share(x.scale, reading.x))}>
              {detail?.(reading.x)}
            </Tip>
          </>
        )}
      </div>
    </div>
  );
}

interface TipProps {
  reading: Reading;
  /** The row of the line nearest to the pointer. */
  closest: number;
  part: number;
  children: ReactNode;
}

/** It is fixed to the window, so that no card clips it, and stands right of the rule wherever it fits there. */
function Tip({ reading, closest, part, children }: TipProps) {
  const ref = useRef<HTMLDivElement>(null);

  function place() {
    const tip = ref.current!;
    const chart = tip.parentElement!.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const rule = chart.left + part * chart.width;
    const fits = rule + tip.offsetWidth + 2 * GAP <= clientWidth;
    tip.style.left = `${fits ? rule + GAP : rule - GAP - tip.offsetWidth}px`;
    tip.style.top = `${Math.min(chart.top, clientHeight - tip.offsetHeight - GAP)}px`;
  }

  useLayoutEffect(place);
  useWindowEvent("scroll", place);
  return (
    <div ref={ref} role="status" className={classes.tip}>
      <strong>{reading.title}</strong>
      {reading.rows.map(({ name, value, note, colour }, index) => (
        <div key={index} className={classes.row} data-closest={index === closest || undefined}>
          <i style={{ background: colour }} />
          <span>{name}</span> <b>{value}</b> <small>{note}</small>
        </div>
      ))}
      {children && <div className={classes.detail}>{children}</div>}
    </div>
  );
}

function drawn({ scale: { ends, ticks, place }, labels }: Axis) {
  const customValues = ticks.map(place);
  return {
    type: "value" as const,
    min: ends[0],
    max: ends[1],
    axisLine: { onZero: false },
    axisTick: { customValues },
    axisLabel: { customValues, fontSize: 11, formatter: (value: number) => labels[customValues.indexOf(value)] ?? "" },
  };
}

function clamp(part: number): number {
  return Math.min(1, Math.max(0, part));
}
