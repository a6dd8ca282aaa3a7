import { Skeleton } from "@mantine/core";
import { lazy, Suspense } from "react";

import type { PlotProps } from "./Plot";

export type { ChartOption } from "./echarts";

const Plot = lazy(() => import("./Plot"));

/** A chart. ECharts is fetched when the first one is shown. */
export function Chart(props: PlotProps) {
  return (
    <Suspense fallback={<Skeleton h={props.height} />}>
      <Plot {...props} />
    </Suspense>
  );
}
