import { Group, Stack, Text, ThemeIcon } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";

interface Props {
  icon: Icon;
  title: string;
  text?: string;
  color?: string;
  children?: ReactNode;
}

/** Stands where there is nothing to show, and offers the next step. */
export function Empty({ icon: Picture, title, text, color, children }: Props) {
  return (
    <Stack align="center" gap={6} px="md" py={56} ta="center">
      <ThemeIcon size={48} radius="lg" variant="light" color={color} mb={8}>
        <Picture size={26} stroke={1.5} />
      </ThemeIcon>
      <Text size="md" fw={600}>
        {title}
      </Text>
      <Text c="dimmed" maw={420}>
        {text}
      </Text>
      {children && (
        <Group gap="xs" mt="sm">
          {children}
        </Group>
      )}
    </Stack>
  );
}
