import classes from "./bar.module.css";

interface Props {
  value: number;
  /** Drawn as a whisker to each side. */
  spread?: number;
  /** The ends of a scale that holds zero, from which the bar grows. */
  range: [number, number];
  tone?: "muted" | "opposed";
}

/** A bar in a table's cell. The figure stands beside it, so it is hidden from screen readers. */
export function Bar({ value, spread = 0, range: [low, high], tone }: Props) {
  const at = (x: number) => (100 * (Math.min(high, Math.max(low, x)) - low)) / (high - low || 1);
  const span = (a: number, b: number) => ({ left: `${Math.min(at(a), at(b))}%`, width: `${Math.abs(at(b) - at(a))}%` });
  return (
    <div className={classes.track} aria-hidden>
      {low < 0 && <span className={classes.zero} style={{ left: `${at(0)}%` }} />}
      <span className={classes.bar} data-tone={tone} style={span(0, value)} />
      {spread > 0 && <span className={classes.whisker} style={span(value - spread, value + spread)} />}
    </div>
  );
}
