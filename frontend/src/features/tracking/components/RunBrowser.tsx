import { Box, Button, Group, Paper, Pill, Stack } from "@mantine/core";
import { IconChartLine, IconSearch } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { hasStatus } from "@/api/errors";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import type { TrackedRun } from "@/features/tracking/api/runs";
import { type RunView, useRunView } from "@/features/tracking/useRunView";

import { Curves } from "./Curves";
import { HowToLog } from "./HowToLog";
import { RunPicker } from "./RunPicker";
import { FilterBar } from "./table/FilterBar";
import { RunTable } from "./table/RunTable";
import { TableActions } from "./table/TableActions";
import { ViewTabs } from "./ViewTabs";

/** How many of the listed runs are drawn until the user chooses some. */
const DRAWN_AT_FIRST = 5;

/** The runs of an experiment, or of the whole project, as a table and as curves. */
export function RunBrowser({ experiment }: { experiment?: { id: string; name: string } }) {
  const view = useRunView(experiment?.id);
  if (!view.narrowed && !view.runs.isPlaceholderData && view.runs.data?.count === 0) {
    return (
      <Stack gap="xs">
        <FilterBar view={view} />
        <Paper withBorder>
          <HowToLog experiment={experiment?.name} />
        </Paper>
      </Stack>
    );
  }
  const table = (
    <Paper withBorder style={{ overflow: "hidden" }}>
      <TableActions view={view} />
      <Listed view={view}>
        {(runs, count) => (
          <>
            <RunTable view={view} runs={runs} />
            <Pager count={count} page={view.page} onChange={view.setPage} />
          </>
        )}
      </Listed>
    </Paper>
  );
  const charts = <Listed view={view}>{(runs, count) => <Charts {...{ view, runs, count }} />}</Listed>;
  return (
    <Stack gap="xs">
      <FilterBar view={view} />
      <Origin view={view} />
      <ViewTabs
        views={[
          { name: "runs", content: table },
          { name: "curves", content: charts },
        ]}
      />
    </Stack>
  );
}

function Charts({ view, runs, count }: { view: RunView; runs: TrackedRun[]; count: number }) {
  const { t } = useTranslation();
  const ids = runs.map(({ id }) => id);
  const choice = view.choice.length > 0 ? view.choice : ids.slice(0, DRAWN_AT_FIRST);
  return (
    <Box display="grid" style={{ gridTemplateColumns: "220px minmax(0, 1fr)", gap: 12, alignItems: "start" }}>
      <RunPicker {...{ view, choice, runs, count }} />
      {choice.some(Boolean) ? (
        <Curves runIds={choice} withoutLegend={choice.every((id) => !id || ids.includes(id))} />
      ) : (
        <Empty icon={IconChartLine} color="gray" title={t("tracking.chooseToDraw")} />
      )}
    </Box>
  );
}

function Listed({ view, children }: { view: RunView; children: (runs: TrackedRun[], count: number) => ReactNode }) {
  const { t } = useTranslation();
  const everything = { search: null, filter: null, status: null, workload: null, parent: null, order: null };
  const none = (title: string) => (
    <Empty icon={IconSearch} color="gray" title={title} text={t("tracking.noRunsText")}>
      <Button variant="default" onClick={() => view.narrow(everything)}>
        {t("tracking.showAll")}
      </Button>
    </Empty>
  );
  if (hasStatus(view.runs.error, 422)) return none(t("tracking.badFilter"));
  return (
    <Loaded query={view.runs}>
      {({ items, count }) => (count ? children(items, count) : none(t("list.noMatch")))}
    </Loaded>
  );
}

/** Says that a link has narrowed the list to one job's runs or one run's children. */
function Origin({ view: { which, narrow } }: { view: RunView }) {
  const { t } = useTranslation();
  if (!which.workload_id && !which.parent_id) return null;
  return (
    <Group>
      <Pill
        withRemoveButton
        removeButtonProps={{ "aria-label": t("tracking.showAll"), "aria-hidden": false, tabIndex: 0 }}
        onRemove={() => narrow({ workload: null, parent: null })}
      >
        {t(which.workload_id ? "tracking.onlyOfJob" : "tracking.onlyChildren")}
      </Pill>
    </Group>
  );
}
