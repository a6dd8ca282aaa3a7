import { Badge, Group, Spoiler, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";

/** What the self-check at a node's start said about each of its GPUs. */
export function GpuChecks({ checks, problem }: { checks: Schemas["GpuCheckOut"][]; problem: string }) {
  const { t } = useTranslation();
  if (problem) return <Reason text={problem} />;
  if (checks.length === 0) return <Text c="dimmed">{t("common.none")}</Text>;
  return (
    <Stack gap={6}>
      {checks.map(({ device, name, passed, reason }) => (
        <div key={device}>
          <Group gap="xs">
            <Text size="sm">{t("nodes.gpu", { device, name })}</Text>
            <Badge color={passed ? "teal" : "red"}>{t(passed ? "nodes.gpuPassed" : "nodes.gpuFailed")}</Badge>
          </Group>
          {!passed && <Reason text={reason} />}
        </div>
      ))}
    </Stack>
  );
}

function Reason({ text }: { text: string }) {
  const { t } = useTranslation();
  return (
    <Spoiler maw={360} maxHeight={52} fz="xs" showLabel={t("nodes.more")} hideLabel={t("nodes.less")}>
      <Text size="xs">{text}</Text>
    </Spoiler>
  );
}
