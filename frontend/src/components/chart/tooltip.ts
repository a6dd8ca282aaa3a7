import type { TooltipComponentOption } from "echarts/components";

import classes from "./chart.module.css";

export interface Tip {
  title: string;
  rows: { name: string; value: string; colour?: string }[];
}

/**
 * Lists what `describe` says about the point under the pointer. It is built from text nodes: ECharts would read a
 * name as HTML or, on the canvas, as its own `{style|text}` markup.
 */
export function listTooltip(describe: (index: number) => Tip, pointer: "line" | "shadow"): TooltipComponentOption {
  return {
    trigger: "axis",
    renderMode: "html",
    transitionDuration: 0,
    axisPointer: { type: pointer },
    formatter: (points) => {
      const { title, rows } = describe([points].flat()[0]?.dataIndex ?? 0);
      const tip = element("div", "", classes.tip);
      tip.append(element("strong", title));
      for (const { name, value, colour } of rows) {
        const swatch = element("i", "");
        swatch.style.background = colour ?? "transparent";
        tip.append(swatch, element("span", name), element("b", value));
      }
      return tip;
    },
  };
}

function element(tag: string, textContent: string, className = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent, className });
}
