import { ActionIcon, Checkbox, Group, Text } from "@mantine/core";
import {
  IconDownload,
  IconFile,
  IconFileCode,
  IconFileText,
  IconFileUnknown,
  IconFolderFilled,
  IconFolderOpen,
  IconLink,
  IconNotebook,
  IconPhoto,
  IconSearch,
} from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { type Column, DataTable } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { SearchBox } from "@/components/PagedList";
import { Pager } from "@/components/Pager";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { type Entry, fileUrl, type Folder, type Listed, zipUrl } from "@/features/files/api/files";
import { usePlace } from "@/features/files/usePlace";
import type { Listing } from "@/lib/listing";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

const SHARED_IN_A_SANDBOX = "/run/modelyard/shared";
const BY_TYPE = { folder: IconFolderFilled, link: IconLink, other: IconFileUnknown, file: IconFile };
const BY_NAME = [
  [/\.ipynb$/i, IconNotebook],
  [/\.(png|jpe?g|gif|webp|svg|bmp)$/i, IconPhoto],
  [/\.(py|sh|sql|toml|ya?ml|json|html?)$/i, IconFileCode],
  [/\.(md|txt|log|csv|tsv)$/i, IconFileText],
] as const;

interface Props {
  of: Folder;
  listed: Listed;
  listing: Listing;
  emptyText: string;
}

export function Entries({ of, listed: { entry: here, items, count, partial }, listing, emptyText }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const { hidden, setHidden } = usePlace();
  const columns: Column<Entry>[] = [
    { title: t("common.name"), cell: (entry) => <Name entry={entry} within={here.path} /> },
    { title: t("folders.size"), align: "right", width: 110, cell: ({ size }) => size !== null && format.bytes(size) },
    { title: t("folders.changed"), width: 160, cell: ({ modified_at }) => <TimeAgo time={modified_at} /> },
    {
      title: t("folders.download"),
      align: "right",
      width: 90,
      cell: ({ type, path, name }) =>
        (type === "file" || type === "folder") && (
          <ActionIcon
            component="a"
            href={(type === "file" ? fileUrl : zipUrl)(of, path)}
            download
            aria-label={t("folders.downloadNamed", { name })}
            variant="subtle"
            color="gray"
            size="sm"
            style={{ verticalAlign: "middle" }}
          >
            <IconDownload size={15} />
          </ActionIcon>
        ),
    },
  ];
  return (
    <>
      <Group justify="space-between" px="md" pt="sm" pb={4}>
        <Group>
          <SearchBox listing={listing} hint={t("folders.search")} />
          <Checkbox
            size="xs"
            label={t("folders.hidden")}
            checked={hidden}
            onChange={({ target }) => setHidden(target.checked)}
          />
        </Group>
        <Text size="xs" c="dimmed">
          {t(partial ? "folders.partial" : "list.count", { count })}
        </Text>
      </Group>
      {count > 0 ? (
        <DataTable items={items} columns={columns} rowKey={({ path }) => path} />
      ) : listing.search ? (
        <Empty icon={IconSearch} color="gray" title={t("list.noMatch")} text={t("list.noMatchText")} />
      ) : (
        <Empty icon={IconFolderOpen} color="gray" title={t("folders.empty")} text={emptyText} />
      )}
      <Pager count={count} page={listing.page} onChange={listing.setPage} />
    </>
  );
}

function Name({ entry: { type, path, target }, within }: { entry: Entry; within: string }) {
  const { linkTo } = usePlace();
  const to = useProjectPaths();
  const shown = within ? path.slice(within.length + 1) : path;
  const Picture = (type === "file" ? BY_NAME.find(([pattern]) => pattern.test(path))?.[1] : undefined) ?? BY_TYPE[type];
  return (
    <Group gap={8} wrap="nowrap" style={{ overflowWrap: "anywhere" }}>
      <Picture size={17} stroke={1.6} color="var(--mantine-color-dimmed)" style={{ flex: "none" }} aria-hidden />
      {type === "file" || type === "folder" ? (
        <TextLink to={linkTo(path)}>{shown}</TextLink>
      ) : target === SHARED_IN_A_SANDBOX ? (
        <TextLink to={to.sharedFolder}>{shown}</TextLink>
      ) : (
        <Text span c="dimmed">
          {target === null ? shown : `${shown} → ${target}`}
        </Text>
      )}
    </Group>
  );
}
