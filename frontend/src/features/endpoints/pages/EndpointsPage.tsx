import { Badge, Button, Group, Text } from "@mantine/core";
import { IconBroadcast } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useProjectDriftWarnings } from "@/features/endpoints/api/drift";
import { useEndpoints } from "@/features/endpoints/api/endpoints";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function EndpointsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const endpoints = useEndpoints(useProjectId(), listing.query);
  const warnings = useProjectDriftWarnings(useProjectId()).data?.items;
  return (
    <Page title={t("nav.endpoints")} description={t("endpoints.description")}>
      <PagedList
        listing={listing}
        query={endpoints}
        empty={
          <Empty icon={IconBroadcast} title={t("endpoints.empty")} text={t("endpoints.emptyText")}>
            <Button component={Link} to={to.models} variant="light">
              {t("models.goTo")}
            </Button>
          </Empty>
        }
        columns={[
          { title: t("common.name"), cell: ({ id, name }) => <TextLink to={to.endpoint(id)}>{name}</TextLink> },
          {
            title: t("common.state"),
            cell: ({ id, state }) => {
              const drift = warnings?.find((warning) => warning.endpoint_id === id);
              return (
                <Group gap={6} wrap="nowrap">
                  <StateBadge state={state} />
                  {drift && (
                    <Badge
                      component={Link}
                      to={`${to.endpoint(id)}/drift?version=${drift.version}`}
                      color="orange"
                      miw="max-content"
                      style={{ cursor: "pointer" }}
                    >
                      {t("drift.findings.drifted")}
                    </Badge>
                  )}
                </Group>
              );
            },
          },
          {
            title: t("endpoints.model"),
            cell: ({ version: { model_id, name, number }, candidate }) => (
              <>
                <TextLink to={to.model(model_id, number)}>{t("models.named", { name, number })}</TextLink>
                {candidate && (
                  <Text c="dimmed" size="xs">
                    {t(`rollout.onTrial.${candidate.trial}`, { number: candidate.version, percent: candidate.percent })}
                  </Text>
                )}
              </>
            ),
          },
          { title: t("endpointTabs.replicas"), align: "right", cell: (endpoint) => endpoint.ready_replicas },
          {
            title: t("endpoints.address"),
            cell: ({ predict_url }) => (
              <Text c="dimmed" size="xs" title={predict_url} truncate>
                {predict_url}
              </Text>
            ),
          },
          { title: t("common.created"), align: "right", cell: (endpoint) => <TimeAgo time={endpoint.created_at} /> },
        ]}
      />
    </Page>
  );
}
