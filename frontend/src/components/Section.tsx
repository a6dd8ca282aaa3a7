import { Box, Group, Paper, Text, Title } from "@mantine/core";
import { type ReactNode, useId } from "react";

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** The content reaches the card's edges, as a table does. */
  flush?: boolean;
  children: ReactNode;
}

export function Section({ title, description, actions, flush, children }: Props) {
  const id = useId();
  return (
    <Paper component="section" aria-labelledby={id} withBorder miw={0} style={{ overflow: "hidden" }}>
      <Group justify="space-between" wrap="nowrap" px="md" pt="sm" pb={flush ? "xs" : 0} mih={42}>
        <Box miw={0}>
          <Title id={id} order={2}>
            {title}
          </Title>
          {description && (
            <Text size="xs" c="dimmed" mt={2}>
              {description}
            </Text>
          )}
        </Box>
        <Group gap="xs" wrap="nowrap" flex="none">
          {actions}
        </Group>
      </Group>
      {flush ? (
        children
      ) : (
        <Box p="md" pt="sm">
          {children}
        </Box>
      )}
    </Paper>
  );
}
