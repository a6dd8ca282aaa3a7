import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";

/** What a tab is for, and its main actions. */
export function TabIntro({ text, children }: { text: string; children?: ReactNode }) {
  return (
    <Group gap="xs" wrap="nowrap" mih={36}>
      <Text c="dimmed" flex={1}>
        {text}
      </Text>
      {children}
    </Group>
  );
}
