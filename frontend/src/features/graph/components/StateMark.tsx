import { Loader, Tooltip } from "@mantine/core";
import {
  IconBoltFilled,
  IconCircleCheckFilled,
  IconCircleDashed,
  IconCircleMinus,
  IconCircleXFilled,
  IconHistoryToggle,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { State } from "@/components/StateBadge";

export interface Outcome {
  state?: State;
  /** Its result came from the cache. */
  cached?: boolean;
  /** It, or something that feeds it, was edited after this run. */
  stale?: boolean;
  /** Why it ran, or why it failed. */
  reason?: string;
}

const LOOKS = new Map([
  ["succeeded", { Mark: IconCircleCheckFilled, color: "var(--mantine-color-teal-6)" }],
  ["cached", { Mark: IconBoltFilled, color: "var(--mantine-color-cyan-6)" }],
  ["failed", { Mark: IconCircleXFilled, color: "var(--mantine-color-red-6)" }],
  ["pending", { Mark: IconCircleDashed, color: "var(--wire)" }],
  ["stale", { Mark: IconHistoryToggle, color: "var(--mantine-color-dimmed)" }],
]);

export function StateMark({ state, cached, stale, reason }: Outcome) {
  const { t } = useTranslation();
  if (!state) return null;
  const special = stale ? "stale" : cached && state === "succeeded" ? "cached" : undefined;
  const name = special ? t(`marks.${special}`) : t(`states.${state}`);
  const label = { role: "img", "aria-label": name, "data-outcome": special ?? state, style: { flex: "none" } };
  if (state === "running" && !stale) return <Loader {...label} size={16} color="blue" />;
  const { Mark, color } = LOOKS.get(special ?? state) ?? { Mark: IconCircleMinus, color: "var(--wire)" };
  return (
    <Tooltip label={(!special && reason) || name} multiline maw={320}>
      <Mark {...label} size={18} color={color} />
    </Tooltip>
  );
}
