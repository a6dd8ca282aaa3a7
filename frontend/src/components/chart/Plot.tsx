import { useEffect, useRef } from "react";

import { type ChartOption, createChart } from "./echarts";
import { useScheme } from "./palettes";

export interface PlotProps {
  option: ChartOption;
  /** What the chart shows, for readers who cannot see it. */
  label: string;
  height: number;
}

export default function Plot({ option, label, height }: PlotProps) {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<ReturnType<typeof createChart>>(null);
  const scheme = useScheme();

  useEffect(() => {
    const created = createChart(element.current!, scheme);
    const observer = new ResizeObserver(() => created.resize());
    observer.observe(element.current!);
    chart.current = created;
    return () => {
      observer.disconnect();
      created.dispose();
    };
  }, [scheme]);

  useEffect(() => {
    chart.current?.setOption({ animation: false, ...option }, { replaceMerge: "series" });
  }, [option, scheme]);

  return <div ref={element} role="img" aria-label={label} style={{ height, overflow: "hidden" }} />;
}
