import { Badge, Button, Group, Stack, Text, Title } from "@mantine/core";
import { IconPlayerTrackNextFilled } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { ForMembers } from "@/components/ForMembers";
import { titleOf } from "@/features/graph/ports";
import type { GraphNode } from "@/features/graph/types";
import { useEditing } from "@/features/pipelines/editing";
import { NodeFindings } from "@/features/reports/components/Findings";
import { hasFindings } from "@/features/reports/findings";
import { NodeOutcome } from "@/features/runs/components/NodeOutcome";
import { NodePreview } from "@/features/runs/components/NodePreview";

/** What a node gave when it last ran. */
export function OutputPanel({ node }: { node: GraphNode | undefined }) {
  const { t } = useTranslation();
  const { catalogue, graph, runs } = useEditing();
  if (!node) return <Text c="dimmed">{t("dock.select")}</Text>;
  const outcome = runs.outcomes.get(node.id);
  const state = outcome?.state.state;
  const current = !outcome?.stale && (state === "succeeded" || state === "pending" || state === "running");
  return (
    <Stack gap="xs">
      <Group gap="xs" wrap="nowrap" mih={26}>
        <Title order={3} lineClamp={1}>
          {titleOf(catalogue, graph, node.id)}
        </Title>
        {outcome?.stale && <Badge color="yellow">{t("marks.stale")}</Badge>}
        {!current && (
          <ForMembers>
            <Button
              ml="auto"
              size="compact-sm"
              fz="xs"
              variant="light"
              flex="none"
              leftSection={<IconPlayerTrackNextFilled size={12} />}
              loading={runs.starting}
              onClick={() => runs.start(node.id)}
            >
              {t("dock.runUpTo")}
            </Button>
          </ForMembers>
        )}
      </Group>
      {outcome ? (
        <>
          <NodeOutcome state={outcome.state} />
          <NodePreview
            runId={outcome.run.id}
            node={node.id}
            state={outcome.state}
            reported={hasFindings(outcome.run.results, node.id)}
          />
          <NodeFindings
            runId={outcome.run.id}
            node={node.id}
            results={outcome.run.results}
            titleOf={(id) => titleOf(catalogue, outcome.run.graph, id)}
          />
        </>
      ) : (
        <Text c="dimmed">{t("dock.notRun")}</Text>
      )}
    </Stack>
  );
}
