import { Box, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { OUTPUT } from "@/features/network/architecture";
import type { Network } from "@/features/network/useLayerDiagram";
import { useFormat } from "@/lib/useFormat";

export function NetworkSummary({ network: { architecture, shapes } }: { network: Network }) {
  const { t } = useTranslation();
  const format = useFormat();
  const known = shapes.some((shape) => shape.id === OUTPUT);
  const figures = [
    [t("network.layers"), format.count(architecture.layers.length)],
    [t("network.totalParameters"), known ? format.count(shapes.reduce((sum, one) => sum + one.parameters, 0)) : "–"],
  ];
  return (
    <Stack p="md" gap="sm" flex={1}>
      <Title order={2}>{t("network.title")}</Title>
      <SimpleGrid cols={2} spacing="xs">
        {figures.map(([label, figure]) => (
          <Box key={label} p="sm" bg="var(--page)" bdrs="md">
            <Text size="xs" c="dimmed">
              {label}
            </Text>
            <Text size="xl" fw={620}>
              {figure}
            </Text>
          </Box>
        ))}
      </SimpleGrid>
      <Text c="dimmed">{t("network.help")}</Text>
      {shapes.length === 0 && <Text c="dimmed">{t("network.noShapes")}</Text>}
    </Stack>
  );
}
