import { Anchor, Box, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconChevronLeft } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

interface Props {
  title: string;
  description?: ReactNode;
  badge?: ReactNode;
  parent?: { label: string; to: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, description, badge, parent, actions, children }: Props) {
  useDocumentTitle(`${title} · Modelyard`);
  return (
    <Stack maw={1320} mx="auto" px={32} pt={parent ? 18 : 28} pb={40} gap="lg">
      <Group justify="space-between" align="flex-end" wrap="nowrap">
        <Box miw={0}>
          {parent && (
            <Anchor component={Link} to={parent.to} c="dimmed" fz="xs" fw={500} display="inline-flex" ml={-4}>
              <IconChevronLeft size={15} style={{ alignSelf: "center" }} />
              {parent.label}
            </Anchor>
          )}
          <Group gap="sm" wrap="nowrap">
            <Title order={1} lineClamp={1} style={{ overflowWrap: "anywhere" }}>
              {title}
            </Title>
            {badge}
          </Group>
          {description && (
            <Text component="div" c="dimmed" mt={4}>
              {description}
            </Text>
          )}
        </Box>
        <Group gap="xs" wrap="nowrap" flex="none">
          {actions}
        </Group>
      </Group>
      {children}
    </Stack>
  );
}
