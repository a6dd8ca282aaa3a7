import { useDebouncedValue, useLocalStorage } from "@mantine/hooks";

import { useParameters } from "@/lib/choice";
import { PAGE_SIZE } from "@/lib/listing";
import { useProjectId } from "@/lib/route";

import { MOST_RUNS, useRunKeys, useTrackedRuns } from "./api/runs";
import { parseChoice, withoutRuns, withRuns } from "./chosen";
import { defaultColumns, ordering, parseColumns } from "./columns";

export const STATUSES = ["running", "succeeded", "failed", "cancelled"] as const;

export const TRASH = "trash";

/** Free places only. With no choice at all, the charts would draw the first few runs again. */
const NONE = ",";
const NEWEST_FIRST = "-started_at";

export type RunView = ReturnType<typeof useRunView>;

/** Which runs the table lists, in what order and with which columns, and which are chosen: all kept in the address. */
export function useRunView(experimentId: string | undefined) {
  const projectId = useProjectId();
  const [params, update] = useParameters();
  const [remembered, remember] = useLocalStorage<string>({
    key: `modelyard.columns.${experimentId ?? projectId}`,
    defaultValue: "",
    getInitialValueInEffect: false,
  });
  const search = params.get("search") ?? "";
  const [settled] = useDebouncedValue(search, 200);
  const page = Math.max(1, Number.parseInt(params.get("page") ?? "", 10) || 1);
  const order = params.get("order") ?? NEWEST_FIRST;
  const which = {
    experiment_id: experimentId,
    workload_id: params.get("workload"),
    parent_id: params.get("parent"),
    search: settled,
    filter: params.get("filter") ?? "",
    status: STATUSES.find((status) => status === params.get("status")),
    trash: params.get("status") === TRASH || undefined,
    order: [ordering(order)],
  };
  const keys = useRunKeys(projectId, experimentId).data;
  const choice = parseChoice(params.get("runs"));
  return {
    which,
    search,
    page,
    order,
    keys,
    choice,
    runs: useTrackedRuns(projectId, { ...which, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE }),
    narrowed: Boolean(
      search || settled || which.filter || params.get("status") || which.workload_id || which.parent_id,
    ),
    columns: parseColumns(params.get("columns")) ?? parseColumns(remembered) ?? (keys ? defaultColumns(keys) : []),
    /** Changes which runs are listed, or their order, and so returns to the first page. */
    narrow: (changes: Record<string, string | null>) => update({ ...changes, page: null }),
    setPage: (number: number) => update({ page: number > 1 ? String(number) : null }),
    setColumns(this: void, columns: string[] | null) {
      const text = columns ? JSON.stringify(columns) : "";
      remember(text);
      update({ columns: text });
    },
    /** The charts give the choice that they draw, which at first is not in the address. */
    choose(this: void, ids: string[], chosen: boolean, from?: string[]) {
      const next = (chosen ? withRuns(from ?? choice, ids, MOST_RUNS) : withoutRuns(from ?? choice, ids)).join(",");
      update({ runs: next || (from ? NONE : null) });
    },
  };
}
