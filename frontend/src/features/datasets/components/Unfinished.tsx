import { Button, Group, Progress, Stack, Text } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Section } from "@/components/Section";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { isUnderWay, useUnfinishedImports } from "@/features/datasets/api/imports";
import { useDiscardUpload, useUploads } from "@/features/datasets/api/uploads";
import { useProjectId, useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

/** Imports that are under way or have failed, and the user's uploads that never became a version. */
export function Unfinished() {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const queries = useQueryClient();
  const discard = useDiscardUpload();
  // A failed upload that its owner has discarded is dealt with.
  const imports = (useUnfinishedImports(useProjectId()).data?.items ?? []).filter(
    (task) => isUnderWay(task) || task.upload_id !== null || task.description,
  );
  const uploads = (useUploads(useProjectId()).data?.items ?? []).filter(({ id }) =>
    imports.every((task) => task.upload_id !== id),
  );

  const underWay = imports.filter(isUnderWay).length;
  useEffect(() => {
    if (underWay)
      return () => ["datasets", "uploads"].forEach((key) => void queries.invalidateQueries({ queryKey: [key] }));
  }, [underWay, queries]);

  if (imports.length + uploads.length === 0) return null;
  return (
    <Section title={t("imports.unfinished")}>
      <Stack gap="xs">
        {imports.map((task) => (
          <Row
            key={task.id}
            name={<TextLink to={to.import(task.id)}>{task.name}</TextLink>}
            note={task.reason || task.step}
          >
            {isUnderWay(task) && task.share !== null && (
              <Progress aria-label={task.name} w={140} value={100 * task.share} />
            )}
            <StateBadge state={task.state} />
          </Row>
        ))}
        {uploads.map(({ id, filename, size, received }) => (
          <Row
            key={id}
            name={filename}
            note={
              received < size
                ? t("upload.sent", { sent: format.bytes(received), size: format.bytes(size) })
                : t("upload.notAdded")
            }
          >
            <Button component={Link} to={to.upload({ upload: id })} variant="light" size="compact-xs">
              {t("upload.continue")}
            </Button>
            <Button variant="subtle" color="red" size="compact-xs" onClick={() => discard.mutate(id)}>
              {t("upload.discard")}
            </Button>
          </Row>
        ))}
      </Stack>
    </Section>
  );
}

function Row({ name, note, children }: { name: ReactNode; note: string; children: ReactNode }) {
  return (
    <Group wrap="nowrap" gap="sm">
      <Text fw={540} truncate maw="35%" flex="none">
        {name}
      </Text>
      <Text c="dimmed" truncate flex={1}>
        {note}
      </Text>
      {children}
    </Group>
  );
}
