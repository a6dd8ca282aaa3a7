import { Box, Paper, Text } from "@mantine/core";
import type { ReactNode } from "react";

export function Figures({ children }: { children: ReactNode }) {
  return (
    <Box display="grid" style={{ gap: 12, gridAutoFlow: "column", gridAutoColumns: "minmax(0, 1fr)" }}>
      {children}
    </Box>
  );
}

interface Props {
  label: string;
  value: string;
  /** Follows the value in smaller type: a unit, or what it is a part of. */
  beside?: string;
  note?: ReactNode;
}

/** A headline figure. */
export function Figure({ label, value, beside, note }: Props) {
  return (
    <Paper role="group" aria-label={label} withBorder px="md" py="sm">
      <Text c="dimmed" fw={520} fz={13}>
        {label}
      </Text>
      <Text fz={26} fw={640} lh={1.35} lts="-0.02em">
        <span data-value>{value}</span>
        {beside && (
          <Text component="span" c="dimmed" fw={450} lts={0}>
            {" "}
            {beside}
          </Text>
        )}
      </Text>
      <Text component="div" size="xs" c="dimmed">
        {note}
      </Text>
    </Paper>
  );
}
