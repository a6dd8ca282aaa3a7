import { Code, Group } from "@mantine/core";

import type { Arguments } from "@/features/parameters/parameters";

export function ArgumentList({ values }: { values: Arguments }) {
  return (
    <Group gap={6}>
      {Object.entries(values).map(([name, value]) => (
        <Code key={name} style={{ overflowWrap: "anywhere" }}>
          {name} = {String(value)}
        </Code>
      ))}
    </Group>
  );
}
