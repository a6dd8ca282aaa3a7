import { Alert, List, Spoiler, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Run } from "@/features/runs/api/runs";

/** What the nodes have warned of so far. It stays when a later node fails. */
export function RunWarnings({ run, titleOf }: { run: Run; titleOf: (node: string) => string }) {
  const { t } = useTranslation();
  const warnings = Object.entries(run.nodes).flatMap(([node, state]) =>
    [...new Set(state.warnings)].map((message) => ({ node, message })),
  );
  if (warnings.length === 0) return null;
  return (
    <Alert
      color="yellow"
      role="status"
      icon={<IconAlertTriangle size={18} />}
      title={t("steps.warnings", { count: warnings.length })}
    >
      <Spoiler maxHeight={130} showLabel={t("datasets.showAll")} hideLabel={t("datasets.showFewer")} fz="sm">
        <List size="sm" spacing={4} style={{ overflowWrap: "anywhere" }}>
          {warnings.map(({ node, message }) => (
            <List.Item key={`${node} ${message}`}>
              <Text span inherit fw={600}>
                {titleOf(node)}
              </Text>
              {` · ${message}`}
            </List.Item>
          ))}
        </List>
      </Spoiler>
    </Alert>
  );
}
