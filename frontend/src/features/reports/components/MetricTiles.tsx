import { Box, Group, Text } from "@mantine/core";
import { IconAlertTriangleFilled, IconCheck } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { beats, inOrder, type Metrics, useMetricText } from "@/features/reports/metrics";

import { Score } from "./Score";

interface Props {
  metrics: Metrics;
  baseline?: Metrics;
  spread?: Metrics;
}

export function MetricTiles({ metrics, baseline = {}, spread = {} }: Props) {
  const { t } = useTranslation();
  const text = useMetricText();
  return (
    <Box display="grid" style={{ gap: 8, gridTemplateColumns: "repeat(auto-fit, minmax(max(124px, 22%), 1fr))" }}>
      {inOrder(metrics).map((name) => {
        const [score, trivial] = [metrics[name]!, baseline[name]];
        const better = trivial === undefined ? undefined : beats(name, score, trivial);
        return (
          <Box key={name} role="group" aria-label={text.title(name)} px="sm" py={10} bg="var(--page)" bdrs="md">
            <Text size="xs" c="dimmed" fw={520}>
              {text.title(name)}
            </Text>
            <Text fz={22} fw={640} lh={1.4} lts="-0.02em">
              <Score metric={name} value={score} spread={spread[name]} />
            </Text>
            {trivial !== undefined && (
              <Group gap={4} wrap="nowrap">
                {better && (
                  <IconCheck
                    role="img"
                    aria-label={t("report.better")}
                    size={13}
                    stroke={3}
                    color="var(--mantine-color-teal-6)"
                  />
                )}
                {better === false && (
                  <IconAlertTriangleFilled
                    role="img"
                    aria-label={t("report.notBetter")}
                    size={13}
                    color="var(--mantine-color-orange-6)"
                  />
                )}
                <Text size="xs" c="dimmed">
                  {t("report.baseline", { score: text.value(name, trivial) })}
                </Text>
              </Group>
            )}
          </Box>
        );
      })}
    </Box>
  );
}
