import { Alert, Spoiler, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";

interface Props {
  warnings: Schemas["RunWarning"][];
  titleOf: (node: string) => string;
}

export function Warnings({ warnings, titleOf }: Props) {
  const { t } = useTranslation();
  if (!warnings.length) return null;
  return (
    <Alert color="orange" icon={<IconAlertTriangle />} title={t("findings.warnings", { count: warnings.length })}>
      <Spoiler maxHeight={150} showLabel={t("findings.showAll")} hideLabel={t("findings.showFewer")} fz="sm">
        <Stack component="ul" gap={4} m={0} p={0} style={{ listStyle: "none", overflowWrap: "anywhere" }}>
          {warnings.map(({ node, message }, place) => (
            <Text component="li" key={place}>
              <Text span inherit fw={600}>
                {titleOf(node)}
              </Text>{" "}
              · {message}
            </Text>
          ))}
        </Stack>
      </Spoiler>
    </Alert>
  );
}
