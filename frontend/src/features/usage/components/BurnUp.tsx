import type { Forecast } from "@/features/usage/api/usage";

const [WIDTH, HEIGHT, MARGIN] = [104, 36, 2];

interface Props {
  forecast: Forecast;
  /** The month's length in days, and how much of it has passed. */
  days: number;
  elapsed: number;
  colour: string;
}

/** The month in small: GPU-hours so far, dotted on to the forecast, under the budget's line. The figures stand beside it. */
export function BurnUp({ forecast, days, elapsed, colour }: Props) {
  const { by_day, budget_hours: budget, forecast_hours } = forecast;
  const top = Math.max(forecast_hours, budget ?? 0) || 1;
  const y = (hours: number) => HEIGHT - MARGIN - ((HEIGHT - 2 * MARGIN) * hours) / top;
  const point = (day: number, hours: number) => `${(WIDTH * day) / days},${y(hours)}`;
  const points = [point(0, 0)];
  let total = 0;
  for (const [index, hours] of by_day.entries()) {
    total += hours;
    points.push(point(Math.min(index + 1, elapsed), total));
  }
  return (
    <svg aria-hidden width={WIDTH} height={HEIGHT} fill="none" style={{ flex: "none" }}>
      <line x2={WIDTH} y1={y(0)} y2={y(0)} stroke="var(--line)" />
      {budget !== null && <line x2={WIDTH} y1={y(budget)} y2={y(budget)} stroke="var(--wire)" />}
      <polygon points={[...points, point(elapsed, 0)].join(" ")} fill={colour} opacity={0.16} />
      <g stroke={colour} strokeWidth={1.6} strokeLinejoin="round">
        <polyline points={points.join(" ")} />
        <polyline points={`${points.at(-1)} ${point(days, forecast_hours)}`} strokeDasharray="2 2.5" />
      </g>
    </svg>
  );
}
