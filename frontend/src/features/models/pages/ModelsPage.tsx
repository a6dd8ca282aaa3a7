import { Button, Group } from "@mantine/core";
import { IconCube, IconUpload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useModels } from "@/features/models/api/models";
import { AliasBadges } from "@/features/models/components/Aliases";
import { Headline } from "@/features/reports/components/Headline";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function ModelsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const models = useModels(useProjectId(), listing.query);
  return (
    <Page
      title={t("nav.models")}
      description={t("models.description")}
      actions={
        <ForMembers>
          <Button component={Link} to={to.importModel()} leftSection={<IconUpload size={16} />}>
            {t("modelImport.title")}
          </Button>
        </ForMembers>
      }
    >
      <PagedList
        listing={listing}
        query={models}
        empty={
          <Empty icon={IconCube} title={t("models.empty")} text={t("models.emptyText")}>
            <Button component={Link} to={to.pipelines} variant="light">
              {t("pipelines.goTo")}
            </Button>
          </Empty>
        }
        columns={[
          { title: t("common.name"), cell: ({ id, name }) => <TextLink to={to.model(id)}>{name}</TextLink> },
          { title: t("models.latest"), cell: ({ latest }) => t("common.versionNumber", { number: latest.number }) },
          {
            title: t("aliases.title"),
            cell: ({ aliases }) => (
              <Group gap={4}>
                <AliasBadges names={Object.keys(aliases)} />
              </Group>
            ),
          },
          { title: t("models.task"), cell: ({ latest }) => t(`tasks.${latest.manifest.task}`) },
          { title: t("models.target"), cell: ({ latest }) => latest.manifest.target || "–" },
          { title: t("common.score"), cell: ({ latest }) => <Headline metrics={latest.metrics} /> },
          { title: t("common.updated"), align: "right", cell: ({ latest }) => <TimeAgo time={latest.created_at} /> },
        ]}
      />
    </Page>
  );
}
