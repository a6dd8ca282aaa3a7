import { Badge, Box, Button, Stack, Text } from "@mantine/core";
import { IconDownload, IconGitCompare } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { NotFound } from "@/components/NotFound";
import { Page } from "@/components/Page";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import { Warnings } from "@/features/datasets/components/Warnings";
import { DeployButton } from "@/features/endpoints/components/DeployButton";
import { ModelEndpoint } from "@/features/endpoints/components/ModelEndpoint";
import { bundleAddress, useModel } from "@/features/models/api/models";
import { AliasBadges, Aliases } from "@/features/models/components/Aliases";
import { Lineage } from "@/features/models/components/Lineage";
import { ModelCode } from "@/features/models/components/ModelCode";
import { Signature } from "@/features/models/components/Signature";
import { Versions } from "@/features/models/components/Versions";
import { MetricTiles } from "@/features/reports/components/MetricTiles";
import { useProjectPaths, useRouteParam, useVersionParam } from "@/lib/route";

interface Props {
  /** What else can be done with a version. The features that offer it depend on this one. */
  action: (modelId: string, version: number) => ReactNode;
}

export function ModelPage(props: Props) {
  return (
    <Loaded query={useModel(useRouteParam("modelId"))} page>
      {(model) => <Model {...props} model={model} />}
    </Loaded>
  );
}

function Model({ model, action }: Props & { model: Schemas["ModelDetail"] }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const number = useVersionParam() ?? model.latest.number;
  const version = model.versions.find((one) => one.number === number);
  if (!version) return <NotFound />;
  const { manifest, metrics } = version;
  return (
    <Page
      title={model.name}
      parent={{ label: t("nav.models"), to: to.models }}
      badge={
        <>
          <Badge size="lg" flex="none">
            {t("common.versionNumber", { number })}
          </Badge>
          <AliasBadges names={version.aliases} />
        </>
      }
      description={
        <Facts>
          {t(`tasks.${manifest.task}`)}
          {manifest.target !== "" && t("models.predicts", { target: manifest.target })}
          <TimeAgo time={version.created_at} />
        </Facts>
      }
      actions={
        <>
          {model.versions.length > 1 && (
            <Button
              component={Link}
              to={to.compareVersions(model.id, Math.max(number, 2))}
              variant="default"
              leftSection={<IconGitCompare size={16} />}
            >
              {t("registry.compare")}
            </Button>
          )}
          <Button
            component="a"
            href={bundleAddress(model.id, number)}
            download
            variant="default"
            leftSection={<IconDownload size={16} />}
          >
            {t("registry.download")}
          </Button>
          {action(model.id, number)}
          <DeployButton model={model} version={number} />
        </>
      }
    >
      <Warnings title={t("registry.warnings")} messages={version.imported?.warnings ?? []} />
      <Box
        display="grid"
        style={{ gridTemplateColumns: "minmax(0, 1.85fr) minmax(0, 1fr)", gap: 16, alignItems: "start" }}
      >
        <Stack>
          <Section title={t("models.metrics")}>
            {Object.keys(metrics).length ? (
              <MetricTiles metrics={metrics} />
            ) : (
              <Text c="dimmed">{t(version.imported ? "registry.noMetrics" : "models.noMetrics")}</Text>
            )}
          </Section>
          <Signature key={number} version={version} />
          {manifest.code && <ModelCode modelId={model.id} version={version} code={manifest.code} />}
        </Stack>
        <Stack>
          <Lineage version={version} />
          <ModelEndpoint model={model} />
          <Aliases model={model} current={number} />
          <Versions model={model} current={number} />
        </Stack>
      </Box>
    </Page>
  );
}
