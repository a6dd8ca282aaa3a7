import { Box, SimpleGrid, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { flopsText, shapeText } from "@/features/network/wording";
import { useFormat } from "@/lib/useFormat";

/** Labelled numbers, two to a row. One that is not known is a dash. */
export function Figures({ figures }: { figures: [label: string, figure: string | undefined][] }) {
  return (
    <SimpleGrid cols={2} spacing={6} verticalSpacing={6}>
      {figures.map(([label, figure], index) => (
        <Box
          key={label}
          role="group"
          aria-label={label}
          px="sm"
          py={6}
          bg="var(--page)"
          bdrs="md"
          style={index === 0 && figures.length % 2 ? { gridColumn: "span 2" } : undefined}
        >
          <Text size="xs" c="dimmed">
            {label}
          </Text>
          <Text fz={15} fw={620}>
            {figure ?? "–"}
          </Text>
        </Box>
      ))}
    </SimpleGrid>
  );
}

export function LayerFigures({ shape }: { shape: Schemas["LayerShape"] | undefined }) {
  const { t } = useTranslation();
  const format = useFormat();
  return (
    <Figures
      figures={[
        [t("network.shape"), shape && shapeText(shape.shape)],
        [t("network.totalParameters"), shape && format.count(shape.parameters)],
        [t("network.flops"), shape && flopsText(shape.flops)],
      ]}
    />
  );
}
