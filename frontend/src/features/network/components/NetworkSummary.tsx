import { Group, Progress, SegmentedControl, Stack, Text, Title, UnstyledButton } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ForMembers } from "@/components/ForMembers";
import { idsOf, OUTPUT } from "@/features/network/architecture";
import { usesOf } from "@/features/network/blocks";
import { layerLook } from "@/features/network/looks";
import type { Design } from "@/features/network/useDesign";
import { flopsText } from "@/features/network/wording";
import { useFormat } from "@/lib/useFormat";

import { Figures } from "./Figures";

const LISTED = 5;

interface Props {
  design: Design;
  onPick: (layer: string) => void;
}

export function NetworkSummary({ design, onPick }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const { architecture, block, shapes, batchSize } = design;
  // Totals that stop short of the output would pass for the whole network's.
  const totals = shapes.some((shape) => shape.id === OUTPUT) ? (design.totals ?? undefined) : undefined;
  return (
    <Stack p="md" gap="sm" flex={1} style={{ overflowY: "auto" }}>
      <Title order={2}>{t("network.title")}</Title>
      <Figures
        figures={[
          [t("network.layers"), format.count(architecture.layers.length)],
          [t("network.totalParameters"), totals && format.count(totals.parameters)],
          [t("network.flops"), totals && flopsText(totals.flops)],
          [t("network.memory"), totals && format.bytes(totals.fixed_bytes + batchSize * totals.row_bytes)],
        ]}
      />
      {totals && (
        <Text size="xs" c="dimmed">
          {t("network.memoryText", {
            weights: format.bytes(totals.fixed_bytes),
            row: format.bytes(totals.row_bytes),
            batch: format.count(batchSize),
          })}
        </Text>
      )}
      {!design.totals && <Text c="dimmed">{t("network.noShapes")}</Text>}
      {block && (
        <Text>
          {t("network.insideBlock", { name: block.name })}{" "}
          {t("network.uses", { count: usesOf(architecture, block.name) })}
        </Text>
      )}
      <Heaviest design={design} onPick={onPick} />
      <ForMembers>
        <Text size="xs" c="dimmed">
          {t("network.help")}
        </Text>
      </ForMembers>
    </Stack>
  );
}

/** The layers on show that hold the most weights, or do the most work. */
function Heaviest({ design, onPick }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const [measure, setMeasure] = useState<"parameters" | "flops">("parameters");
  const sizes = idsOf(design.sheet).map((id) => ({ id, size: design.shapeOf(id)?.[measure] ?? 0 }));
  const total = sizes.reduce((sum, { size }) => sum + size, 0);
  const largest = sizes.filter(({ size }) => size > 0).sort((a, b) => b.size - a.size);
  if (!idsOf(design.sheet).some((id) => design.shapeOf(id)?.flops)) return null;
  return (
    <Stack component="section" aria-label={t("network.heaviest")} gap={6}>
      <Group justify="space-between" wrap="nowrap" gap={4}>
        <Title order={3}>{t("network.heaviest")}</Title>
        <SegmentedControl
          size="xs"
          value={measure}
          onChange={(value) => setMeasure(value)}
          data={[
            { value: "parameters", label: t("network.totalParameters") },
            { value: "flops", label: "FLOPs" },
          ]}
        />
      </Group>
      {largest.slice(0, LISTED).map(({ id, size }) => (
        <UnstyledButton key={id} onClick={() => onPick(id)}>
          <Group justify="space-between" wrap="nowrap" fz={12}>
            <Text inherit truncate>
              {id}
            </Text>
            <Text inherit c="dimmed">
              {format.percent(size / total)}
            </Text>
          </Group>
          <Progress aria-hidden size={5} value={(100 * size) / total} color={layerLook(design.specOf(id)).color} />
        </UnstyledButton>
      ))}
    </Stack>
  );
}
