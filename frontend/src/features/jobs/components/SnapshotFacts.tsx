import { Badge, Code, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { Facts } from "@/components/Facts";
import type { Snapshot } from "@/features/jobs/api/snapshots";
import { useFormat } from "@/lib/useFormat";

export function SnapshotFacts({ snapshot }: { snapshot: Snapshot }) {
  const { t } = useTranslation();
  const format = useFormat();
  return (
    <Facts>
      <Text span inherit fw={560}>
        {snapshot.name}
      </Text>
      {t("jobs.code.files", { count: snapshot.file_count })}
      {format.bytes(snapshot.size)}
      {snapshot.commit && <Commit snapshot={snapshot} />}
    </Facts>
  );
}

/** Whether the files are the commit's is not known of a folder that a browser sent. */
export function Commit({ snapshot: { commit, ref, dirty } }: { snapshot: Snapshot }) {
  const { t } = useTranslation();
  return (
    <Group component="span" display="inline-flex" gap="2px 6px">
      <Code title={commit}>{commit.slice(0, 10)}</Code>
      {!commit.startsWith(ref) && ref}
      {dirty !== false && (
        <Badge color={dirty ? "yellow" : "gray"}>{t(dirty ? "jobs.code.dirty" : "jobs.code.maybeDirty")}</Badge>
      )}
    </Group>
  );
}
