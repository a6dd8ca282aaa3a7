import classes from "./meter.module.css";

interface Props {
  label: string;
  /** The value at the bar's right end. */
  scale: number;
  colour?: string;
  /** Laid end to end. */
  parts: { value: number; look?: "hatched" | "faint"; colour?: string }[];
  /** Where a tick stands, such as a guarantee or a budget. */
  limit?: number | null;
  thin?: boolean;
}

export function Meter({ label, scale, colour = "var(--mantine-primary-color-filled)", parts, limit, thin }: Props) {
  const percent = (value: number) => `${scale > 0 ? Math.min(100, (100 * value) / scale) : 0}%`;
  return (
    <div role="img" aria-label={label} className={classes.meter} data-thin={thin || undefined}>
      <div className={classes.track} style={{ color: colour }}>
        {parts.map(({ value, look, colour: color }, index) => (
          <span key={index} data-look={look} style={{ color, width: percent(value) }} />
        ))}
      </div>
      {limit != null && <span className={classes.limit} style={{ left: percent(limit) }} />}
    </div>
  );
}
