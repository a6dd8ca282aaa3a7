import {
  IconAdjustmentsHorizontal,
  IconArrowsSplit,
  IconBolt,
  IconBox,
  IconChartHistogram,
  IconDatabase,
  IconStack2,
} from "@tabler/icons-react";

import type { Look } from "@/components/flow/Card";

// These are decoration: whatever is not named here gets a plain look and works the same.
const COMPONENTS = new Map<string, Look>([
  ["dataset", { icon: IconDatabase, color: "blue" }],
  ["split", { icon: IconArrowsSplit, color: "blue" }],
  ["prepare", { icon: IconAdjustmentsHorizontal, color: "teal" }],
  ["network", { icon: IconStack2, color: "violet" }],
  ["train", { icon: IconBolt, color: "orange" }],
  ["evaluate", { icon: IconChartHistogram, color: "pink" }],
]);

const PORTS = new Map([
  ["table", "blue"],
  ["features", "teal"],
  ["network", "violet"],
  ["model", "orange"],
]);

const PLAIN: Look = { icon: IconBox, color: "gray" };

export const componentLook = (name: string): Look => COMPONENTS.get(name) ?? PLAIN;
export const portColor = (type: string): string => `var(--mantine-color-${PORTS.get(type) ?? "gray"}-5)`;
