/** Two named numeric axes, and the margins that leave room for their names. */
export function valueAxes(x: string, y: string) {
  const axis = { type: "value", scale: true, nameLocation: "middle", axisLine: { onZero: false } } as const;
  return {
    grid: { top: 12, right: 12, bottom: 4, left: 4, outerBoundsMode: "same", outerBoundsContain: "all" } as const,
    xAxis: { ...axis, name: x, nameGap: 26 },
    yAxis: { ...axis, name: y, nameGap: 12 },
  };
}

/** Margins for a chart whose axes have labels but no names. */
export const SNUG = {
  top: 10,
  right: 8,
  bottom: 0,
  left: 0,
  outerBoundsMode: "same",
  outerBoundsContain: "all",
} as const;
