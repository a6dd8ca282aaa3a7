import { type KeyboardEvent, type PointerEvent, useRef } from "react";
import { useTranslation } from "react-i18next";

import type { Axis } from "@/features/sweeps/axes";
import classes from "@/features/sweeps/components/sweeps.module.css";

type Span = [number, number];

interface Props {
  axis: Axis;
  name: string;
  title: string;
  /** The room for its title and its labels, in pixels. */
  room: number;
  x: number;
  y: (share: number) => number;
  /** Its labels stand on its right, where the last axis has no lines. */
  last: boolean;
  brush?: Span;
  /** `done` is false while the pointer is still down. */
  onBrush: (brush: Span | null, done: boolean) => void;
}

const WIDTH = 26;
// A brush reaches a little past each end, so that the values there are easy to catch.
const MARGIN = 0.03;
const SMALLEST = 0.015;
const NUDGE = 0.1;
const CHARACTER = 6.6;

export function BrushableAxis({ axis, name, title, room, x, y, last, brush, onBrush }: Props) {
  const { t } = useTranslation();
  const grip = useRef<{ at: number; carried?: Span }>(null);
  const shares = brush?.map((number) => clamp(axis.share(number) || 0)) as Span | undefined;
  const [top, foot] = [y(1 + MARGIN), y(-MARGIN)];

  const set = ([a, b]: Span, done: boolean) =>
    onBrush([axis.number(Math.min(a, b)), axis.number(Math.max(a, b))], done);

  function shareAt({ clientY, currentTarget }: PointerEvent) {
    const box = currentTarget.getBoundingClientRect();
    return clamp(((box.bottom - clientY) / box.height) * (1 + 2 * MARGIN) - MARGIN);
  }

  function press(event: PointerEvent) {
    const at = shareAt(event);
    event.currentTarget.setPointerCapture(event.pointerId);
    grip.current = { at, carried: shares && shares[0] < at && at < shares[1] ? shares : undefined };
  }

  function drag(event: PointerEvent, done: boolean) {
    if (!grip.current) return;
    const [{ at, carried }, now] = [grip.current, shareAt(event)];
    if (done) grip.current = null;
    if (Math.abs(now - at) >= SMALLEST) set(carried ? moved(carried, now - at) : [at, now], done);
    else if (done) onBrush(null, true);
  }

  function type(event: KeyboardEvent) {
    const by = event.key === "ArrowUp" ? NUDGE : event.key === "ArrowDown" ? -NUDGE : 0;
    if (event.key === "Escape") onBrush(null, true);
    if (!by) return;
    event.preventDefault();
    if (!shares) set(by > 0 ? [0.5, 1 + MARGIN] : [-MARGIN, 0.5], true);
    else
      set(event.shiftKey ? [shares[0], clamp(Math.max(shares[0] + NUDGE, shares[1] + by))] : moved(shares, by), true);
  }

  return (
    <g transform={`translate(${x} 0)`}>
      <text className={classes.title} y={14} textAnchor="middle">
        <title>{name}</title>
        {clipped(title, room / CHARACTER)}
      </text>
      <line y1={y(0)} y2={y(1)} />
      {axis.ticks.map(({ number, label }) => (
        <g key={number} transform={`translate(0 ${y(axis.share(number))})`}>
          <line x1={-3} x2={3} />
          <text x={last ? 9 : -9} dy={4} textAnchor={last ? "start" : "end"}>
            {clipped(label, 10)}
          </text>
        </g>
      ))}
      {shares && (
        <rect
          className={classes.brush}
          x={-7}
          width={14}
          rx={3}
          y={y(shares[1])}
          height={y(shares[0]) - y(shares[1])}
        />
      )}
      <rect
        className={classes.track}
        role="button"
        tabIndex={0}
        aria-label={t("sweeps.brush", { name })}
        aria-pressed={Boolean(brush)}
        x={-WIDTH / 2}
        y={top}
        width={WIDTH}
        height={foot - top}
        rx={4}
        onPointerDown={press}
        onPointerMove={(event) => drag(event, false)}
        onPointerUp={(event) => drag(event, true)}
        onPointerCancel={(event) => drag(event, true)}
        onKeyDown={type}
      />
    </g>
  );
}

function clamp(share: number): number {
  return Math.min(1 + MARGIN, Math.max(-MARGIN, share));
}

function moved([low, high]: Span, by: number): Span {
  const possible = Math.min(1 + MARGIN - high, Math.max(-MARGIN - low, by));
  return [low + possible, high + possible];
}

function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, Math.max(1, most - 1))}…` : text;
}
