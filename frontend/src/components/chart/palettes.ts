import { useComputedColorScheme } from "@mantine/core";

/** A canvas cannot read CSS variables, so the theme's colours are repeated here. */
export const PALETTES = {
  light: {
    series: ["#4358e0", "#e8730c", "#0ca678"],
    text: "#667085",
    line: "#e5e8ef",
    tip: "#ffffff",
    ink: "#171b29",
  },
  dark: { series: ["#7c8df5", "#ffa94d", "#38d9a9"], text: "#959db1", line: "#2b3040", tip: "#212533", ink: "#e3e6ee" },
};

export function useScheme() {
  return useComputedColorScheme("light", { getInitialValueInEffect: false });
}

/** An opaque blend of two six-digit hex colours, with this much of the first. */
export function blend(colour: string, ground: string, share: number): string {
  const channel = (hex: string, at: number) => Number.parseInt(hex.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => Math.round(share * channel(colour, at) + (1 - share) * channel(ground, at)));
  return `rgb(${mixed.join(",")})`;
}
