import { Box, Text, ThemeIcon } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";

import classes from "./flow.module.css";

export interface Look {
  icon: Icon;
  color: string;
}

interface Props {
  look: Look;
  title: string;
  subtitle?: string | null;
  width: number;
  tone?: "busy" | "fault" | "warning" | "idle";
  /** The card is a permanent part of the diagram, not something that the user placed. */
  fixed?: boolean;
  children: ReactNode;
}

export const CARD_HEIGHT = 56;

/** The body of a node on any canvas. */
export function Card({ look, title, subtitle, width, tone, fixed, children }: Props) {
  return (
    <div className={classes.card} style={{ width }} data-tone={tone} data-fixed={fixed || undefined}>
      <Emblem look={look} size={32} />
      <Box flex={1} miw={0}>
        <Text fz={13} fw={600} lh={1.35} truncate>
          {title}
        </Text>
        <Text fz={11.5} c="dimmed" lh={1.35} truncate title={subtitle ?? undefined}>
          {subtitle}
        </Text>
      </Box>
      {children}
    </div>
  );
}

export function Emblem({ look: { icon: Picture, color }, size }: { look: Look; size: number }) {
  return (
    <ThemeIcon aria-hidden size={size} variant="light" color={color} radius={7}>
      <Picture size={size * 0.58} stroke={1.7} />
    </ThemeIcon>
  );
}
