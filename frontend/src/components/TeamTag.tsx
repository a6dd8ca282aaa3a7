import { Box, Group, Text } from "@mantine/core";
import type { ReactNode } from "react";

import { useTeamColour } from "@/lib/teamColours";

/** A team's name beside its colour. */
export function TeamTag({ id, children }: { id: string | null | undefined; children: ReactNode }) {
  const colour = useTeamColour()(id);
  return (
    <Group
      component="span"
      display="inline-flex"
      gap={7}
      wrap="nowrap"
      miw={0}
      maw="100%"
      style={{ verticalAlign: "top" }}
    >
      <Box component="span" w={10} h={10} bdrs={3} flex="none" bg={colour} />
      <Text component="span" inherit truncate>
        {children}
      </Text>
    </Group>
  );
}
