import { Anchor, Paper, Tabs } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { Facts } from "@/components/Facts";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { VersionSelect } from "@/components/VersionSelect";
import { LoadedVersion } from "@/features/datasets/components/LoadedVersion";
import { Correlations } from "@/features/datasets/components/profile/Correlations";
import { Profile } from "@/features/datasets/components/profile/Profile";
import { Rows } from "@/features/datasets/components/Rows";
import { Uses } from "@/features/datasets/components/Uses";
import { ChangeMenu, DownloadMenu } from "@/features/datasets/components/VersionMenus";
import { Versions } from "@/features/datasets/components/Versions";
import { Warnings } from "@/features/datasets/components/Warnings";
import type { Kinds, KindViews, VersionProps } from "@/features/datasets/kinds";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

interface Props {
  kinds: Kinds;
  /** What a member can do with the latest version of a table. The features that offer it depend on this one. */
  action: (datasetId: string) => ReactNode;
  /** The same for any version, of any kind. */
  versionAction: (datasetId: string, version: number) => ReactNode;
}

const TABS = {
  contents: null,
  rows: Rows,
  profile: Profile,
  correlations: Correlations,
  uses: Uses,
  versions: Versions,
};
type Tab = keyof typeof TABS;

export function DatasetPage(props: Props) {
  return <LoadedVersion>{(found) => <Dataset {...props} {...found} />}</LoadedVersion>;
}

function Dataset({ kinds, action, versionAction, ...found }: Props & VersionProps) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const { dataset, version } = found;
  const views = kinds[dataset.kind];
  const unsettled = version.ambiguities.map(({ message }) => message);
  return (
    <Page
      title={dataset.name}
      parent={{ label: t("nav.datasets"), to: to.datasets }}
      description={
        <Facts>
          {views?.Size ? <views.Size {...found} /> : t("datasets.rowCount", { count: version.rows })}
          {!views?.Size && t("datasets.columnCount", { count: version.columns.length })}
          {version.origin.source === "batch" ? (
            <TextLink to={to.batch((version.origin.params as { id: string }).id)}>{version.source}</TextLink>
          ) : (
            version.source || `${version.filename} (${format.bytes(version.size)})`
          )}
          <TimeAgo time={version.created_at} />
        </Facts>
      }
      actions={
        <>
          <VersionSelect numbers={dataset.versions.map((one) => one.number)} value={version.number} />
          <DownloadMenu {...found}>{views?.Download && <views.Download {...found} />}</DownloadMenu>
          {views?.Actions && <views.Actions {...found} />}
          <ForMembers>
            {versionAction(dataset.id, version.number)}
            {version.number === dataset.latest.number && action(dataset.id)}
            <ChangeMenu {...found} />
          </ForMembers>
        </>
      }
    >
      <Warnings title={t("datasets.warnings")} messages={[...unsettled, ...version.warnings]}>
        {version.has_original && (
          <ForMembers>
            <Anchor
              component={Link}
              to={to.reread(dataset.id, version.number)}
              fz="sm"
              fw={540}
              mt={6}
              display="inline-block"
            >
              {t("datasets.reread")}
            </Anchor>
          </ForMembers>
        )}
      </Warnings>
      <Contents key={version.number} views={views} {...found} />
    </Page>
  );
}

function Contents({ views, ...found }: VersionProps & { views?: KindViews }) {
  const { t } = useTranslation();
  const [params, setParams] = useSearchParams();
  const tabs: [Tab, ...Tab[]] = views
    ? ["contents", "profile", "uses", "versions"]
    : ["rows", "profile", "correlations", "uses", "versions"];
  const asked = params.get("tab") === "columns" ? "profile" : params.get("tab");
  const tab = tabs.find((each) => each === asked) ?? tabs[0];
  const View = (tab === "profile" && views ? views.Profile : TABS[tab]) ?? views?.Contents ?? Rows;
  return (
    <Paper withBorder>
      <Tabs value={tab} onChange={(next) => setParams({ version: String(found.version.number), tab: next ?? "" })}>
        <Tabs.List px={4} pt={4}>
          {tabs.map((each) => (
            <Tabs.Tab key={each} value={each}>
              {t(`datasets.tabs.${each}`)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={tab}>
          <View {...found} />
        </Tabs.Panel>
      </Tabs>
    </Paper>
  );
}
