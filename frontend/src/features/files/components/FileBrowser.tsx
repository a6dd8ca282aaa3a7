import { Anchor, Box, Breadcrumbs, Button, Divider, Group, Paper, Text } from "@mantine/core";
import { IconDownload, IconFileOff, IconServerOff } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { hasStatus } from "@/api/errors";
import { Empty } from "@/components/Empty";
import { Loading } from "@/components/Loaded";
import { TimeAgo } from "@/components/TimeAgo";
import { fileUrl, type Folder, type Listed, useFiles, zipUrl } from "@/features/files/api/files";
import { usePlace } from "@/features/files/usePlace";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

import { Entries } from "./Entries";
import { FileView } from "./FileView";

interface Props {
  of: Folder;
  /** Stands beside a file's Download. */
  action?: (path: string) => ReactNode;
  /** Stands in the footer, whether the files can be reached or not. */
  footer?: ReactNode;
}

/** Lists a lasting folder, and shows its files. */
export function FileBrowser({ of, action, footer }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const listing = useListing();
  const { path, hidden, linkTo } = usePlace();
  const files = useFiles(of, { ...listing.query, search: listing.search && listing.query.search, path, hidden });
  const kind = "notebook" in of ? "home" : "shared";
  const parts = path.split("/").filter(Boolean);
  const listed = !files.error && files.data?.entry.path === parts.join("/") ? files.data : undefined;
  const file = listed?.entry.type === "file" ? listed.entry : undefined;

  return (
    <Paper component="section" aria-label={t(`folders.${kind}.title`)} withBorder miw={0}>
      <Group justify="space-between" wrap="nowrap" px="md" py="xs" mih={48}>
        <Breadcrumbs separatorMargin={6} miw={0} style={{ rowGap: 6 }}>
          {[t(`folders.${kind}.title`), ...parts].map((name, depth) =>
            depth === parts.length ? (
              <Text key={depth} fw={600} truncate maw={520} lh={1.4}>
                {name}
              </Text>
            ) : (
              <Anchor
                key={depth}
                component={Link}
                to={linkTo(parts.slice(0, depth).join("/"))}
                truncate
                maw={240}
                lh={1.4}
              >
                {name}
              </Anchor>
            ),
          )}
        </Breadcrumbs>
        <Group gap="xs" wrap="nowrap" flex="none">
          {file && (
            <Text size="xs" c="dimmed">
              {format.bytes(file.size ?? 0)} · <TimeAgo time={file.modified_at} />
            </Text>
          )}
          {file && action?.(file.path)}
          {listed && (file || (listed.entry.type === "folder" && listed.count > 0)) && (
            <Button
              component="a"
              href={(file ? fileUrl : zipUrl)(of, path)}
              download
              variant="default"
              size="compact-sm"
              fz="xs"
              leftSection={<IconDownload size={14} />}
            >
              {t(file ? "folders.download" : "folders.downloadZip")}
            </Button>
          )}
        </Group>
      </Group>
      <Divider color="var(--line)" />
      {files.error ? (
        <Box role="alert">
          {hasStatus(files.error, 404) || hasStatus(files.error, 422) ? (
            <Empty icon={IconFileOff} color="gray" title={t("folders.missing")} text={files.error.message} />
          ) : (
            <Empty icon={IconServerOff} color="orange" title={t("folders.unreachable")} text={files.error.message}>
              <Button variant="default" loading={files.isFetching} onClick={() => void files.refetch()}>
                {t("common.retry")}
              </Button>
            </Empty>
          )}
        </Box>
      ) : !listed ? (
        <Loading />
      ) : listed.entry.type === "folder" ? (
        <Entries of={of} listed={listed} listing={listing} emptyText={parts.length ? "" : t(`folders.${kind}.empty`)} />
      ) : (
        <Box p="md">
          <FileView url={fileUrl(of, path)} version={listed.entry.modified_at} />
        </Box>
      )}
      {!parts.length && (listed ? listed.folder.node || listed.folder.on_site_volume : files.error && footer) && (
        <Group justify="space-between" wrap="nowrap" px="md" py="xs" style={{ borderTop: "1px solid var(--line)" }}>
          <Text size="xs" c="dimmed">
            {listed && <Whereabouts folder={listed.folder} />}
          </Text>
          {footer}
        </Group>
      )}
    </Paper>
  );
}

function Whereabouts({ folder }: Pick<Listed, "folder">) {
  const { t } = useTranslation();
  const format = useFormat();
  if (folder.size === null) return null;
  const size = format.bytes(folder.size);
  return folder.node ? t("folders.onNode", { size, node: folder.node }) : t("folders.onVolume", { size });
}
