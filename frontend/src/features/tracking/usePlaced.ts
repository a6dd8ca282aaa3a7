import { useMemo } from "react";

import { useProjectId } from "@/lib/route";

import { useRunsById } from "./api/runs";
import { parseChoice, placed } from "./chosen";

/** The chosen runs, which stay the same objects until something about them changes. */
export function usePlaced(runIds: string[]) {
  const query = useRunsById(useProjectId(), runIds);
  const choice = runIds.join(",");
  const runs = useMemo(() => placed(parseChoice(choice), query.data ?? []), [choice, query.data]);
  return { query, runs };
}
