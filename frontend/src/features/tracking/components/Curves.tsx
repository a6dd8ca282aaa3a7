import { Loaded } from "@/components/Loaded";
import { usePlaced } from "@/features/tracking/usePlaced";

import { MetricCharts } from "./curves/MetricCharts";

interface Props {
  /** The first 50 are drawn. A run's place in the list gives it its colour. */
  runIds: string[];
  /** The metric whose chart comes first. */
  first?: string;
  withoutLegend?: boolean;
}

/** The metrics of these runs, overlaid, and live while any of them runs. */
export function Curves({ runIds, ...options }: Props) {
  const { query, runs } = usePlaced(runIds);
  return <Loaded query={query}>{() => <MetricCharts runs={runs} {...options} />}</Loaded>;
}
