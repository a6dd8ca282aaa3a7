import { Group, Text } from "@mantine/core";

import logo from "@/assets/logo.svg";

export function Logo({ size, markOnly }: { size: number; markOnly?: boolean }) {
  return (
    <Group gap={10} wrap="nowrap">
      <img src={logo} alt={markOnly ? "Modelyard" : ""} width={size} height={size} />
      {!markOnly && (
        <Text fz={size * 0.6} fw={660} lts="-0.02em" c="var(--mantine-color-text)">
          Modelyard
        </Text>
      )}
    </Group>
  );
}
