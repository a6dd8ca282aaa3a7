import { Group, Stack, Text, Title } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { ForMembers } from "@/components/ForMembers";
import { IconButton } from "@/components/IconButton";

import { Emblem, type Look } from "./Card";

interface Props {
  look: Look;
  title: string;
  description: string;
  remove: { label: string; onClick: () => void };
  children?: ReactNode;
}

export function InspectorHeading({ look, title, description, remove, children }: Props) {
  return (
    <Stack gap={8}>
      <Group gap={2} wrap="nowrap">
        <Emblem look={look} size={28} />
        <Title order={2} flex={1} ml={8} lineClamp={1}>
          {title}
        </Title>
        <ForMembers>
          {children}
          <IconButton icon={IconTrash} {...remove} />
        </ForMembers>
      </Group>
      <Text size="xs" c="dimmed">
        {description}
      </Text>
    </Stack>
  );
}
