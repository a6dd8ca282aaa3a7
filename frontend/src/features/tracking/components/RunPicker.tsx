import { Anchor, Checkbox, Group, Loader, Pagination, Paper, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { isLive, type TrackedRun } from "@/features/tracking/api/runs";
import { useLooks } from "@/features/tracking/looks";
import type { RunView } from "@/features/tracking/useRunView";
import { PAGE_SIZE } from "@/lib/listing";
import { useProjectPaths } from "@/lib/route";

import { Swatch } from "./Swatch";

interface Props {
  view: RunView;
  /** The runs that are drawn. */
  choice: string[];
  runs: TrackedRun[];
  count: number;
}

/** The table's runs beside the charts, where it is also their legend. */
export function RunPicker({ view: { choose, page, setPage }, choice, runs, count }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const lookAt = useLooks();
  const pages = Math.ceil(count / PAGE_SIZE);
  return (
    <Paper component="section" aria-label={t("tracking.tabs.runs")} withBorder p="sm" pos="sticky" top={12}>
      <Stack gap={7}>
        <Text size="xs" c="dimmed">
          {t("tracking.runCount", { count })} · {t("tracking.chosenCount", { chosen: choice.filter(Boolean).length })}
        </Text>
        {runs.map((run) => {
          const place = choice.indexOf(run.id);
          return (
            <Group key={run.id} gap={8} wrap="nowrap">
              <Checkbox
                size="xs"
                aria-label={t("tracking.choose", { name: run.name })}
                checked={place >= 0}
                onChange={({ target }) => choose([run.id], target.checked, choice)}
              />
              <Swatch look={place >= 0 ? lookAt(place) : undefined} />
              <Anchor component={Link} to={to.trackedRun(run.id)} fz={13} c="inherit" truncate title={run.name}>
                {run.name}
              </Anchor>
              {isLive(run) && <Loader size={10} flex="none" aria-label={t("states.running")} />}
            </Group>
          );
        })}
        {pages > 1 && (
          <Pagination
            size="xs"
            mt={4}
            withPages={false}
            total={pages}
            value={page}
            onChange={setPage}
            getControlProps={(control) => ({ "aria-label": t(control === "next" ? "list.next" : "list.previous") })}
          />
        )}
      </Stack>
    </Paper>
  );
}
