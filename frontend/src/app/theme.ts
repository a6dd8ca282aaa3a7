import { createTheme, type CSSVariablesResolver } from "@mantine/core";

const FONT = '"Inter Variable", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", system-ui, sans-serif';

export const theme = createTheme({
  primaryColor: "brand",
  primaryShade: { light: 6, dark: 5 },
  black: "#171b29",
  // prettier-ignore
  colors: {
    brand: ["#eef1ff", "#dfe4ff", "#c0c9fd", "#9caafa", "#7c8df5", "#5468ea", "#4358e0", "#3648c4", "#2d3ca1", "#26327f"],
    gray: ["#f7f8fb", "#f0f2f6", "#e5e8ef", "#dadee7", "#c8cdd9", "#9aa2b4", "#667085", "#475063", "#323949", "#1e2330"],
    dark: ["#e3e6ee", "#bcc2d1", "#959db1", "#6b7388", "#363c4d", "#2b3040", "#212533", "#181b26", "#12141d", "#0c0e14"],
  },
  fontFamily: FONT,
  fontFamilyMonospace: 'ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace',
  headings: {
    fontFamily: FONT,
    fontWeight: "620",
    sizes: { h1: { fontSize: "1.45rem" }, h2: { fontSize: "0.97rem" }, h3: { fontSize: "0.875rem" } },
  },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Anchor: { defaultProps: { inherit: true } },
    Badge: {
      defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 560 },
      styles: { root: { verticalAlign: "middle" } },
    },
    Button: { defaultProps: { fw: 560 } },
    InputWrapper: { styles: { label: { fontSize: 13, fontWeight: 560, marginBottom: 3 } } },
    Modal: { defaultProps: { padding: "lg", radius: "lg" }, styles: { title: { fontWeight: 620 } } },
    Paper: { defaultProps: { radius: "md" } },
    // An open list must stay when its field is covered, as by the canvas's list of problems when that grows.
    Popover: { defaultProps: { hideDetached: false } },
    Table: { defaultProps: { horizontalSpacing: "md", verticalSpacing: 10, tabularNums: true } },
    Text: { defaultProps: { size: "sm" } },
    Tooltip: {
      defaultProps: { openDelay: 250, fz: "xs", events: { hover: true, focus: true, touch: false } },
    },
  },
});

const TINTED = ["brand", "blue", "cyan", "teal", "yellow", "orange", "red", "pink", "violet"];

/** Quieter grounds than Mantine's for badges, alerts and light buttons. */
function tints(strength: number, textShade: number): Record<string, string> {
  const mix = (color: string, percent: number) =>
    `color-mix(in srgb, var(--mantine-color-${color}-5) ${percent}%, var(--mantine-color-body))`;
  return Object.fromEntries(
    TINTED.flatMap((color) => [
      [`--mantine-color-${color}-light`, mix(color, strength)],
      [`--mantine-color-${color}-light-hover`, mix(color, strength + 7)],
      [`--mantine-color-${color}-light-color`, `var(--mantine-color-${color}-${textShade})`],
    ]),
  );
}

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...tints(14, 9),
    "--page": "var(--mantine-color-gray-0)",
    "--line": "var(--mantine-color-gray-2)",
    "--hover": "var(--mantine-color-gray-1)",
    "--wire": "var(--mantine-color-gray-5)",
    "--mantine-color-error": "var(--mantine-color-red-8)",
  },
  dark: {
    ...tints(17, 3),
    "--page": "var(--mantine-color-dark-8)",
    "--line": "var(--mantine-color-dark-5)",
    "--hover": "var(--mantine-color-dark-6)",
    "--wire": "var(--mantine-color-dark-3)",
    "--mantine-color-error": "var(--mantine-color-red-5)",
    "--mantine-color-anchor": "var(--mantine-color-brand-3)",
  },
});
