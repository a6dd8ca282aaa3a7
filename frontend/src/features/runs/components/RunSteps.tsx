import { Anchor, Group, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { Section } from "@/components/Section";
import type { Run } from "@/features/runs/api/runs";
import { useReason } from "@/features/runs/useReason";
import { useFormat } from "@/lib/useFormat";

import { NodeBadge } from "./NodeOutcome";

interface Props {
  run: Run;
  titleOf: (node: string) => string;
  onOpen: (node: string) => void;
}

/** Each node, from the top of the canvas down, with whether it ran and why. */
export function RunSteps({ run, titleOf, onOpen }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const reasonOf = useReason();
  const steps = run.graph.nodes
    .toSorted((a, b) => a.position.y - b.position.y || a.position.x - b.position.x)
    .map(({ id }) => ({ id, ...run.nodes[id]! }));
  const cached = steps.filter((step) => step.cached);
  const saved = format.duration(cached.reduce((sum, step) => sum + (step.seconds ?? 0), 0));
  return (
    <Section
      flush
      title={t("steps.title")}
      description={
        cached.length ? t("steps.fromCache", { number: cached.length, total: steps.length, saved }) : t("steps.hint")
      }
    >
      <DataTable
        items={steps}
        rowKey={(step) => step.id}
        columns={[
          {
            title: t("steps.node"),
            cell: ({ id, warnings }) => (
              <Group gap={6} wrap="nowrap">
                <Anchor component="button" inherit ta="left" onClick={() => onOpen(id)}>
                  {titleOf(id)}
                </Anchor>
                {warnings.length > 0 && (
                  <IconAlertTriangle
                    size={15}
                    role="img"
                    aria-label={t("steps.warned")}
                    color="var(--mantine-color-yellow-7)"
                    style={{ flex: "none" }}
                  />
                )}
              </Group>
            ),
          },
          { title: t("steps.outcome"), cell: (step) => <NodeBadge state={step} /> },
          {
            title: t("steps.time"),
            align: "right",
            cell: ({ cached, seconds }) => (cached || seconds === null ? "–" : format.duration(seconds)),
          },
          {
            title: t("steps.why"),
            cell: (step) => (
              <Text inherit c="dimmed">
                {reasonOf(step)}
              </Text>
            ),
          },
        ]}
      />
    </Section>
  );
}
