import { Code, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconFlask } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { CopyButton } from "@/components/CopyButton";
import { Empty } from "@/components/Empty";

/** Stands where no run has been tracked yet. */
export function HowToLog({ experiment = "first-try" }: { experiment?: string }) {
  const { t } = useTranslation();
  const name = JSON.stringify(experiment);
  const snippets = {
    sdk: [
      "import modelyard",
      "",
      `with modelyard.start_run(experiment=${name}) as run:`,
      '    run.log_params({"lr": 0.01})',
      '    run.log({"loss": 0.42}, step=1)',
    ],
    mlflow: [
      "import mlflow",
      "",
      `mlflow.set_experiment(${name})`,
      'mlflow.log_param("lr", 0.01)',
      'mlflow.log_metric("loss", 0.42, step=1)',
    ],
  };
  return (
    <>
      <Empty icon={IconFlask} title={t("tracking.empty")} text={t("tracking.emptyText")} />
      <SimpleGrid cols={2} px="xl" pb="xl" mt={-24}>
        {(["sdk", "mlflow"] as const).map((way) => (
          <Stack key={way} gap={6}>
            <Group justify="space-between">
              <Text fw={560}>{t(`tracking.ways.${way}`)}</Text>
              <CopyButton text={snippets[way].join("\n")} label={t("common.copy")} />
            </Group>
            <Code block>{snippets[way].join("\n")}</Code>
          </Stack>
        ))}
      </SimpleGrid>
    </>
  );
}
