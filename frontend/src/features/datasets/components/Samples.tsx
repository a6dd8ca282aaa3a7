import { Badge, Button, Group, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Loaded } from "@/components/Loaded";
import { useAddSample, useSamples } from "@/features/datasets/api/samples";
import { useServerText } from "@/i18n/useServerText";
import { useProjectId } from "@/lib/route";

export function Samples({ onAdded }: { onAdded: (dataset: { id: string }) => void }) {
  const { t } = useTranslation();
  const text = useServerText();
  const add = useAddSample(useProjectId());
  return (
    <Loaded query={useSamples()}>
      {(samples) => (
        <SimpleGrid cols={3}>
          {samples.map(({ name, task, rows, credit, ...english }) => {
            const title = text(`samples.${name}.title`, english.title);
            return (
              <Paper key={name} withBorder p="md">
                <Stack gap={6} h="100%">
                  <Group justify="space-between" wrap="nowrap" gap="xs" align="flex-start">
                    <Text fw={600}>{title}</Text>
                    <Badge color={task === "regression" ? "orange" : "violet"} flex="none">
                      {t(`tasks.${task}`)}
                    </Badge>
                  </Group>
                  <Text fz={13}>{text(`samples.${name}.description`, english.description)}</Text>
                  <Text fz={11} c="dimmed">
                    {credit}
                  </Text>
                  <Group justify="space-between" mt="auto" pt={4}>
                    <Text size="xs" c="dimmed">
                      {t("datasets.rowCount", { count: rows })}
                    </Text>
                    <Button
                      size="xs"
                      variant="default"
                      aria-label={t("upload.useNamed", { title })}
                      loading={add.isPending && add.variables === name}
                      disabled={add.isPending}
                      onClick={() => add.mutate(name, { onSuccess: onAdded })}
                    >
                      {t("upload.use")}
                    </Button>
                  </Group>
                </Stack>
              </Paper>
            );
          })}
        </SimpleGrid>
      )}
    </Loaded>
  );
}
