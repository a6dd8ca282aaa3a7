import { LineChart, type LineSeriesOption, ScatterChart, type ScatterSeriesOption } from "echarts/charts";
import {
  GridComponent,
  type GridComponentOption,
  LegendComponent,
  type LegendComponentOption,
  TooltipComponent,
  type TooltipComponentOption,
} from "echarts/components";
import { type ComposeOption, init, use as register } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";

register([LineChart, ScatterChart, GridComponent, LegendComponent, TooltipComponent, CanvasRenderer]);

export type ChartOption = ComposeOption<
  LineSeriesOption | ScatterSeriesOption | GridComponentOption | LegendComponentOption | TooltipComponentOption
>;

const PALETTES = {
  light: { series: ["#4358e0", "#e8730c", "#0ca678"], text: "#667085", line: "#e5e8ef", tip: "#fff", ink: "#171b29" },
  dark: { series: ["#7c8df5", "#ffa94d", "#38d9a9"], text: "#959db1", line: "#2b3040", tip: "#212533", ink: "#e3e6ee" },
};

export function createChart(element: HTMLElement, scheme: "light" | "dark") {
  const { series, text, line, tip, ink } = PALETTES[scheme];
  const axis = {
    axisLine: { lineStyle: { color: line } },
    axisTick: { show: false },
    axisLabel: { color: text, hideOverlap: true },
    nameTextStyle: { color: text },
    splitLine: { lineStyle: { color: line } },
  };
  return init(element, {
    color: series,
    textStyle: { fontFamily: getComputedStyle(element).fontFamily },
    legend: { textStyle: { color: text } },
    // Tooltips are drawn on the canvas, so a name from the user's data can never be read as HTML.
    tooltip: {
      renderMode: "richText",
      confine: true,
      backgroundColor: tip,
      borderColor: line,
      textStyle: { color: ink },
    },
    categoryAxis: axis,
    valueAxis: axis,
    logAxis: axis,
  });
}
