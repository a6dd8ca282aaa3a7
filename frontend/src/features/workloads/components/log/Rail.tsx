import { useMove, useThrottledCallback } from "@mantine/hooks";
import { type KeyboardEvent, useState } from "react";
import { useTranslation } from "react-i18next";

import type { LogMatch } from "@/features/workloads/api/log";
import { lineAt } from "@/features/workloads/log/pages";
import { useFormat } from "@/lib/useFormat";

import classes from "./log.module.css";

interface Props {
  line: number;
  lineCount: number;
  matches: LogMatch[];
  onChange: (line: number) => void;
}

const STEPS: Record<string, number> = { ArrowUp: -0.01, ArrowDown: 0.01, PageUp: -0.1, PageDown: 0.1 };

/** A scroll bar for the whole log. The browser's own would span only the lines that are held. */
export function Rail({ line, lineCount, matches, onChange }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const [dragged, setDragged] = useState(0);
  const go = useThrottledCallback((fraction: number) => onChange(lineAt(fraction, lineCount)), 150);
  const { ref, active } = useMove<HTMLDivElement>(({ y }) => {
    setDragged(y);
    go(y);
  });
  const fraction = active ? dragged : (line - 1) / Math.max(1, lineCount - 1);
  const ticks = new Set(matches.map((match) => Math.round((100 * match.line) / lineCount)));

  function pressed(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    onChange(lineAt(Math.max(0, Math.min(1, fraction + step)), lineCount));
  }

  return (
    <div
      ref={ref}
      role="slider"
      aria-label={t("logView.position")}
      aria-orientation="vertical"
      aria-valuemin={1}
      aria-valuemax={lineCount}
      aria-valuenow={line}
      tabIndex={0}
      className={classes.rail}
      onKeyDown={pressed}
    >
      <div className={classes.thumb} style={{ top: `${100 * fraction}%` }}>
        {active && <span className={classes.bubble}>{format.count(lineAt(fraction, lineCount))}</span>}
      </div>
      {[...ticks].map((percent) => (
        <div key={percent} className={classes.tick} style={{ top: `${percent}%` }} />
      ))}
    </div>
  );
}
