import { Alert, List, Paper, Tabs } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import type { Schemas } from "@/api/client";
import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { TimeAgo } from "@/components/TimeAgo";
import { VersionSelect } from "@/components/VersionSelect";
import { useDataset, useDatasetVersion } from "@/features/datasets/api/datasets";
import { Columns } from "@/features/datasets/components/Columns";
import { Rows } from "@/features/datasets/components/Rows";
import type { Kinds } from "@/features/datasets/kinds";
import { useProjectPaths, useRouteParam, useVersionParam } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

interface Props {
  kinds: Kinds;
  /** What can be done with the latest version. The features that offer it depend on this one. */
  action: (datasetId: string) => ReactNode;
}

export function DatasetPage({ kinds, action }: Props) {
  return (
    <Loaded query={useDataset(useRouteParam("datasetId"))} page>
      {(dataset) => <Dataset dataset={dataset} kinds={kinds} action={action} />}
    </Loaded>
  );
}

function Dataset({ dataset, kinds, action }: Props & { dataset: Schemas["DatasetDetail"] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const views = kinds[dataset.kind];
  const number = useVersionParam() ?? dataset.latest.number;
  return (
    <Loaded query={useDatasetVersion(dataset.id, number)} page>
      {(version) => (
        <Page
          title={dataset.name}
          parent={{ label: t("nav.datasets"), to: to.datasets }}
          description={
            <Facts>
              {t("datasets.rowCount", { count: version.rows })}
              {t("datasets.columnCount", { count: version.columns.length })}
              {`${version.filename} (${format.bytes(version.size)})`}
              <TimeAgo time={version.created_at} />
            </Facts>
          }
          actions={
            <>
              <VersionSelect numbers={dataset.versions.map((one) => one.number)} value={number} />
              {number === dataset.latest.number && action(dataset.id)}
            </>
          }
        >
          {version.warnings.length > 0 && (
            <Alert color="yellow" role="status" icon={<IconAlertTriangle size={18} />} title={t("datasets.warnings")}>
              <List size="sm">
                {version.warnings.map((warning) => (
                  <List.Item key={warning}>{warning}</List.Item>
                ))}
              </List>
            </Alert>
          )}
          {views ? <views.Contents dataset={dataset} version={version} /> : <Contents datasetId={dataset.id} version={version} />}
        </Page>
      )}
    </Loaded>
  );
}

function Contents({ datasetId, version }: { datasetId: string; version: Schemas["DatasetVersionOut"] }) {
  const { t } = useTranslation();
  const [params, setParams] = useSearchParams();
  const tab = params.get("tab") === "columns" ? "columns" : "rows";
  return (
    <Paper withBorder>
      <Tabs value={tab} onChange={(next) => setParams({ version: String(version.number), tab: next ?? "" })}>
        <Tabs.List px={4} pt={4}>
          <Tabs.Tab value="rows">{t("datasets.rows")}</Tabs.Tab>
          <Tabs.Tab value="columns">{t("datasets.columns")}</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value={tab}>
          {tab === "rows" ? <Rows datasetId={datasetId} version={version} /> : <Columns version={version} />}
        </Tabs.Panel>
      </Tabs>
    </Paper>
  );
}
