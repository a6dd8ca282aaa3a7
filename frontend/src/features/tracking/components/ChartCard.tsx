import { Group, Paper, Text } from "@mantine/core";
import type { ReactNode, Ref } from "react";

import classes from "./tracking.module.css";

interface Props {
  title: string;
  /** Follows the title in quieter type. */
  note?: string;
  actions?: ReactNode;
  wide?: boolean;
  ref?: Ref<HTMLDivElement>;
  children: ReactNode;
}

export function ChartCard({ title, note, actions, wide, ref, children }: Props) {
  return (
    <Paper ref={ref} role="figure" aria-label={title} withBorder className={classes.card} data-wide={wide || undefined}>
      <Group gap="xs" wrap="nowrap" h={28}>
        <Text fw={580} truncate title={title}>
          {title}
        </Text>
        <Text size="xs" c="dimmed" flex="1 0 auto">
          {note}
        </Text>
        <Group gap={2} wrap="nowrap" flex="none">
          {actions}
        </Group>
      </Group>
      {children}
    </Paper>
  );
}

export function CardGrid({ children }: { children: ReactNode }) {
  return <div className={classes.grid}>{children}</div>;
}
