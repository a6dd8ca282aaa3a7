import { Box, Flex, Group, Progress, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { useFormat } from "@/lib/useFormat";

const MOST_CLASSES = 10;
const LONGEST_SHORT_NAME = 14;

interface Props {
  target: string;
  answer: Schemas["Prediction"];
  /** The form has changed since this answer. */
  stale: boolean;
}

export function Prediction({ target, answer: { prediction, probabilities, distance, score }, stale }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const ranked = Object.entries(probabilities ?? {}).toSorted((a, b) => b[1] - a[1]);
  const measure = distance ?? score ?? null;
  const [found, measured] =
    typeof distance === "number" ? (["clusterFound", "distance"] as const) : (["flag", "score"] as const);
  // Long names need the whole width, so the bars go below the answer.
  const isWordy = ranked.slice(0, MOST_CLASSES).some(([name]) => name.length > LONGEST_SHORT_NAME);
  return (
    <Flex
      role="group"
      aria-label={t("try.prediction")}
      p="md"
      bg="var(--page)"
      bdrs="md"
      direction={isWordy ? "column" : "row"}
      gap="md"
      opacity={stale ? 0.5 : 1}
    >
      <Box flex={isWordy ? "none" : 2} miw={0} style={{ overflowWrap: "anywhere" }}>
        <Text size="xs" c="dimmed">
          {measure !== null ? t(`learners.${found}`) : target ? t("try.predicted", { target }) : t("try.prediction")}
        </Text>
        <Text fz={isWordy ? 18 : 24} fw={640} lh={1.3} lts="-0.02em">
          {typeof prediction === "number" ? format.measure(prediction) : prediction}
        </Text>
      </Box>
      <Stack flex={isWordy ? "none" : 3} miw={0} gap={6}>
        {measure !== null && (
          <div>
            <Text size="xs" c="dimmed">
              {t(`learners.${measured}`)}
            </Text>
            <Text fz={24} fw={640} lh={1.3} lts="-0.02em">
              {format.measure(measure)}
            </Text>
          </div>
        )}
        {ranked.slice(0, MOST_CLASSES).map(([name, probability]) => (
          <Group key={name} gap="xs" wrap="nowrap">
            <Text size="xs" w={isWordy ? "60%" : "32%"} ta={isWordy ? "left" : "right"} title={name} truncate>
              {name}
            </Text>
            <Progress aria-hidden flex={1} value={100 * probability} />
            <Text size="xs" w={42} ta="right">
              {format.percent(probability)}
            </Text>
          </Group>
        ))}
      </Stack>
    </Flex>
  );
}
