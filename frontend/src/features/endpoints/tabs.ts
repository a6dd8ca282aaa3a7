import { useOutletContext } from "react-router";

import type { Endpoint } from "./api/endpoints";

/** In order. Each but the first is a child route of the endpoint's page, and has a label in `endpointTabs`. */
export const TABS = ["try", "monitoring", "drift", "requests", "rollout", "replicas", "keys", "settings"] as const;

export interface TabContext {
  endpoint: Endpoint;
  /** A key that was made while this page has been open. */
  secret: string | undefined;
  setSecret: (secret: string | undefined) => void;
}

export function useEndpointTab(): TabContext {
  return useOutletContext<TabContext>();
}
