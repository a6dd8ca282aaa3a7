import { Button, Group, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { confirm } from "@/components/confirm";
import { ForMembers } from "@/components/ForMembers";
import { exportUrl, useDeleteRuns, useRestoreRuns } from "@/features/tracking/api/runs";
import type { RunView } from "@/features/tracking/useRunView";
import { useProjectId, useProjectPaths } from "@/lib/route";

import { ColumnsButton } from "./ColumnsButton";

/** What can be done with the chosen runs, and with the whole table. */
export function TableActions({ view }: { view: RunView }) {
  const { t } = useTranslation();
  const projectId = useProjectId();
  const to = useProjectPaths();
  const remove = useDeleteRuns(projectId);
  const { choice, choose, which, columns, runs } = view;
  const ids = choice.filter(Boolean);
  const restore = useRestoreRuns(projectId);
  const done = { onSuccess: () => choose(ids, false) };
  const deletion = {
    title: t(which.trash ? "tracking.eraseRuns" : "tracking.deleteRuns", { count: ids.length }),
    text: t(which.trash ? "tracking.eraseText" : "tracking.trashText"),
    action: t(which.trash ? "tracking.erase" : "common.delete"),
    onConfirm: () => remove.mutate({ ids, for_good: Boolean(which.trash) }, done),
  };
  return (
    <Group gap="xs" px="sm" pt="sm" pb={4}>
      <Text size="xs" c="dimmed">
        {runs.data && t("tracking.runCount", { count: runs.data.count })}
        {ids.length > 0 && ` · ${t("tracking.chosenCount", { chosen: ids.length })}`}
      </Text>
      {ids.length > 0 && (
        <>
          {which.trash ? (
            <ForMembers>
              <Button size="xs" loading={restore.isPending} onClick={() => restore.mutate(ids, done)}>
                {t("tracking.restore")}
              </Button>
            </ForMembers>
          ) : (
            <Button component={Link} to={to.compareRuns(choice)} size="xs">
              {t("tracking.compare")}
            </Button>
          )}
          <Button variant="default" size="xs" onClick={() => choose(ids, false)}>
            {t("tracking.chooseNone")}
          </Button>
          <ForMembers>
            <Button variant="subtle" color="red" size="xs" loading={remove.isPending} onClick={() => confirm(deletion)}>
              {deletion.action}
            </Button>
          </ForMembers>
        </>
      )}
      <Group gap="xs" ml="auto">
        <ColumnsButton view={view} />
        <Button
          component="a"
          href={exportUrl(projectId, { ...which, columns })}
          download
          variant="default"
          size="xs"
          leftSection={<IconDownload size={15} />}
        >
          {t("tracking.export")}
        </Button>
      </Group>
    </Group>
  );
}
