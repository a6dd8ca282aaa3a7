import { Box, Button, NavLink, Paper, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconDownload, IconSearch, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, useSearchParams } from "react-router";

import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { RowAction } from "@/components/RowAction";
import { Section } from "@/components/Section";
import { FileView } from "@/features/files/components/FileView";
import { type Job, scriptUrl } from "@/features/jobs/api/jobs";
import {
  type Snapshot,
  snapshotFileUrl,
  snapshotUrl,
  useDeleteSnapshot,
  useSnapshotFiles,
} from "@/features/jobs/api/snapshots";

import { Commit } from "./SnapshotFacts";

const MOST_LISTED = 200;

/** A job's code as it was submitted. */
export function CodeBrowser({ job: { id, snapshot, filename } }: { job: Job }) {
  const { t } = useTranslation();
  const path = useSearchParams()[0].get("file") ?? filename;
  if (!snapshot) return <File url={scriptUrl(id)} path={filename} />;
  if (snapshot.state === "deleted") {
    return (
      <Paper withBorder>
        <Empty icon={IconTrash} color="gray" title={t("jobs.code.deleted")} text={t("jobs.code.deletedText")} />
      </Paper>
    );
  }
  return (
    <Box display="grid" style={{ gridTemplateColumns: "320px minmax(0, 1fr)", gap: 16, alignItems: "start" }}>
      <Files snapshot={snapshot} current={path} />
      {path && <File url={snapshotFileUrl(snapshot.id, path)} path={path} />}
    </Box>
  );
}

export function DownloadButton({ url, label }: { url: string; label: string }) {
  return (
    <Button
      component="a"
      href={url}
      download
      variant="subtle"
      size="compact-xs"
      leftSection={<IconDownload size={14} />}
    >
      {label}
    </Button>
  );
}

function File({ url, path }: { url: string; path: string }) {
  const { t } = useTranslation();
  return (
    <Section title={path} actions={<DownloadButton url={url} label={t("jobs.download")} />}>
      <FileView url={url} />
    </Section>
  );
}

function Files({ snapshot, current }: { snapshot: Snapshot; current: string }) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const files = useSnapshotFiles(snapshot.id, { search, limit: MOST_LISTED });
  const remove = useDeleteSnapshot(snapshot.id);
  return (
    <Section
      title={t("jobs.code.files", { count: snapshot.file_count })}
      actions={
        <>
          <DownloadButton url={snapshotUrl(snapshot.id)} label={t("jobs.downloadAll")} />
          <ForMembers>
            <RowAction
              title={t("jobs.code.delete")}
              text={t("jobs.code.deleteText")}
              action={t("common.delete")}
              onConfirm={() => remove.mutate()}
            />
          </ForMembers>
        </>
      }
    >
      {snapshot.commit && (
        <Text component="div" size="xs" c="dimmed" mb="sm" style={{ overflowWrap: "anywhere" }}>
          <div>{snapshot.repository}</div>
          <Commit snapshot={snapshot} />
        </Text>
      )}
      <TextInput
        type="search"
        mb="xs"
        aria-label={t("list.search")}
        placeholder={t("list.search")}
        leftSection={<IconSearch size={15} />}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Loaded query={files}>
        {({ items, count }) => (
          <Box mah="56vh" style={{ overflowY: "auto" }}>
            {items.map(({ path }) => (
              <NavLink
                key={path}
                component={Link}
                to={`?${new URLSearchParams({ tab: "code", file: path })}`}
                replace
                active={path === current}
                label={path}
                py={3}
                px="xs"
                bdrs="sm"
              />
            ))}
            {(count === 0 || count > items.length) && (
              <Text size="xs" c="dimmed" p="xs">
                {count ? t("jobs.code.more", { count: count - items.length }) : t("list.noMatch")}
              </Text>
            )}
          </Box>
        )}
      </Loaded>
    </Section>
  );
}
