import { useParams, useSearchParams } from "react-router";

import { projectPaths } from "./paths";

export function useRouteParam(name: string): string {
  const value = useParams()[name];
  if (value === undefined) throw new Error(`This route has no :${name} parameter.`);
  return value;
}

export function useProjectId(): string {
  return useRouteParam("projectId");
}

export function useProjectPaths() {
  return projectPaths(useProjectId());
}

/** The `?version=` of a dataset's or a model's page. Without one, the page shows the latest. */
export function useVersionParam(): number | undefined {
  return Number.parseInt(useSearchParams()[0].get("version") ?? "", 10) || undefined;
}
