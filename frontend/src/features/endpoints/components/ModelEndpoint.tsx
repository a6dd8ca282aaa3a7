import { Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { useEndpointOf } from "@/features/endpoints/api/endpoints";
import { useProjectId, useProjectPaths } from "@/lib/route";

/** Where a model is deployed, if it is. */
export function ModelEndpoint({ model }: { model: { id: string; name: string } }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const endpoint = useEndpointOf(useProjectId(), model);
  if (!endpoint) return null;
  const { id, state, version, candidate } = endpoint;
  return (
    <Section title={t("rollout.endpoint")} actions={<StateBadge state={state} />}>
      <Group justify="space-between" gap="xs">
        <TextLink to={to.endpoint(id)}>{t("rollout.deployedVersion", { number: version.number })}</TextLink>
        {candidate && (
          <Text c="dimmed" size="xs">
            {t(`rollout.onTrial.${candidate.trial}`, { number: candidate.version, percent: candidate.percent })}
          </Text>
        )}
      </Group>
    </Section>
  );
}
