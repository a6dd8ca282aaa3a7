import { Box, Button, SimpleGrid, Stack, Text, ThemeIcon } from "@mantine/core";
import { IconArrowRight, IconCheck } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Facts } from "@/components/Facts";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import type { Overview } from "@/features/home/useOverview";
import { TrainButton } from "@/features/pipelines/templates/TrainButton";
import { useProjectPaths } from "@/lib/route";

/** The four steps from a table to an endpoint, with a button on the next one. It goes once all are done. */
export function Guide({ overview: { datasets, pipelines, models, endpoints } }: { overview: Overview }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const link = (address: string, label: string) => (
    <Button component={Link} to={address} rightSection={<IconArrowRight size={16} />}>
      {label}
    </Button>
  );
  const steps = [
    ["data", datasets, link(to.newDataset, t("datasets.add"))],
    ["design", pipelines, <TrainButton datasetId={datasets.items[0]?.id} />],
    ["train", models, link(to.pipeline(pipelines.items[0]?.id ?? ""), t("home.openPipeline"))],
    ["serve", endpoints, link(to.model(models.items[0]?.id ?? ""), t("runs.openModel"))],
  ] as const;
  const next = steps.findIndex(([, things]) => things.count === 0);
  if (endpoints.count > 0) return null;

  return (
    <Section
      title={t("home.guide")}
      description={t("home.guideText")}
      actions={
        <Facts>
          <TextLink to={to.newJob()}>{t("home.ownCode")}</TextLink>
          <TextLink to={to.newNotebook()}>{t("notebooks.first")}</TextLink>
        </Facts>
      }
    >
      <SimpleGrid component="ol" cols={4} spacing="sm" m={0} p={0}>
        {steps.map(([name, things, action], index) => {
          const [done, current] = [things.count > 0, index === next];
          return (
            <Stack
              key={name}
              component="li"
              aria-current={current ? "step" : undefined}
              gap={6}
              p="md"
              bdrs="md"
              bg={current ? "color-mix(in srgb, var(--mantine-color-brand-5) 8%, transparent)" : "var(--page)"}
              bd={`1px solid ${current ? "var(--mantine-color-brand-4)" : "transparent"}`}
            >
              <ThemeIcon
                radius="xl"
                mb={4}
                fz={13}
                fw={620}
                color={done ? "teal" : undefined}
                variant={done || current ? "filled" : "default"}
              >
                {done ? <IconCheck role="img" aria-label={t("home.done")} size={16} stroke={2.6} /> : index + 1}
              </ThemeIcon>
              <Text fw={600}>{t(`home.steps.${name}`)}</Text>
              <Text fz={13} c="dimmed">
                {t(`home.steps.${name}Text`)}
              </Text>
              {current && (
                <Box mt="auto" pt={8}>
                  {action}
                </Box>
              )}
            </Stack>
          );
        })}
      </SimpleGrid>
    </Section>
  );
}
