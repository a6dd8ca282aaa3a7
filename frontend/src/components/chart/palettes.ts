import { useComputedColorScheme } from "@mantine/core";

/** A canvas cannot read CSS variables, so the theme's colours are repeated here. */
export const PALETTES = {
  light: { series: ["#4358e0", "#e8730c", "#0ca678"], text: "#667085", line: "#e5e8ef", tip: "#fff", ink: "#171b29" },
  dark: { series: ["#7c8df5", "#ffa94d", "#38d9a9"], text: "#959db1", line: "#2b3040", tip: "#212533", ink: "#e3e6ee" },
};

export function useScheme() {
  return useComputedColorScheme("light", { getInitialValueInEffect: false });
}
