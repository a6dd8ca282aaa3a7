import { Button } from "@mantine/core";
import { IconDatabase, IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useDatasets, useDeleteDataset } from "@/features/datasets/api/datasets";
import { Unfinished } from "@/features/datasets/components/Unfinished";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function DatasetsPage() {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const listing = useListing();
  const datasets = useDatasets(useProjectId(), listing.query);
  const remove = useDeleteDataset();
  const kinds: Partial<Record<string, string>> = t("datasets.kinds", { returnObjects: true });
  return (
    <Page
      title={t("nav.datasets")}
      description={t("datasets.description")}
      actions={
        <ForMembers>
          <Button component={Link} to={to.newDataset} leftSection={<IconPlus size={16} />}>
            {t("datasets.add")}
          </Button>
        </ForMembers>
      }
    >
      <Unfinished />
      <PagedList
        listing={listing}
        query={datasets}
        empty={
          <Empty icon={IconDatabase} title={t("datasets.empty")} text={t("datasets.emptyText")}>
            <ForMembers>
              <Button component={Link} to={to.newDataset} variant="light">
                {t("datasets.first")}
              </Button>
            </ForMembers>
          </Empty>
        }
        columns={[
          { title: t("common.name"), cell: ({ id, name }) => <TextLink to={to.dataset(id)}>{name}</TextLink> },
          { title: t("common.type"), cell: ({ kind }) => kinds[kind] ?? kind },
          { title: t("common.version"), align: "right", cell: ({ latest }) => latest.number },
          { title: t("datasets.rows"), align: "right", cell: ({ latest }) => format.count(latest.rows) },
          {
            title: t("datasets.columns"),
            align: "right",
            cell: ({ kind, latest }) => (kind === "table" ? format.count(latest.columns.length) : "–"),
          },
          { title: t("datasets.size"), align: "right", cell: ({ latest }) => format.bytes(latest.size) },
          { title: t("common.updated"), align: "right", cell: ({ latest }) => <TimeAgo time={latest.created_at} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: ({ id, name }) => (
              <ForMembers>
                <RowAction
                  action={t("common.delete")}
                  title={t("common.deleteQuestion", { name })}
                  text={t("datasets.deleteText")}
                  onConfirm={() => remove.mutate(id)}
                />
              </ForMembers>
            ),
          },
        ]}
      />
    </Page>
  );
}
