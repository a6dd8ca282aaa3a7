import { Badge, Code, Group } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import type { Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import { Pager } from "@/components/Pager";
import { RowAction } from "@/components/RowAction";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useDeleteVersion } from "@/features/datasets/api/datasets";
import type { VersionProps } from "@/features/datasets/kinds";
import { useListing } from "@/lib/listing";
import { useCanEdit } from "@/lib/project";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function Versions({ dataset: { id, name, versions, latest } }: VersionProps) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const { page, setPage, query } = useListing();
  const [, setParams] = useSearchParams();
  const remove = useDeleteVersion(id);
  const deletable = useCanEdit() && versions.length > 1;
  const deleting: Column<Schemas["VersionSummary"]> = {
    title: t("common.actions"),
    align: "right",
    cell: ({ number }) => (
      <RowAction
        action={t("common.delete")}
        title={t("datasets.deleteVersionQuestion", { name, number })}
        text={t("datasets.deleteVersionText")}
        onConfirm={() => {
          // The address may name this very version.
          setParams({ tab: "versions" }, { replace: true });
          remove.mutate(number);
        }}
      />
    ),
  };
  return (
    <>
      <DataTable
        items={versions.slice(query.offset, query.offset + query.limit)}
        rowKey={({ number }) => number}
        columns={[
          {
            title: t("common.version"),
            cell: ({ number }) => (
              <Group gap="xs" wrap="nowrap" style={{ whiteSpace: "nowrap" }}>
                <TextLink to={to.dataset(id, number)}>{t("common.versionNumber", { number })}</TextLink>
                {number === latest.number && <Badge miw="max-content">{t("datasets.latest")}</Badge>}
              </Group>
            ),
          },
          { title: t("datasets.source"), cell: ({ source, filename }) => source || filename },
          { title: t("datasets.digest"), cell: ({ digest }) => <Code title={digest}>{digest.slice(0, 12)}</Code> },
          { title: t("datasets.rows"), align: "right", cell: ({ rows }) => format.count(rows) },
          { title: t("datasets.size"), align: "right", cell: ({ size }) => format.bytes(size) },
          { title: t("common.created"), align: "right", cell: ({ created_at }) => <TimeAgo time={created_at} /> },
          ...(deletable ? [deleting] : []),
        ]}
      />
      <Pager count={versions.length} page={page} onChange={setPage} />
    </>
  );
}
