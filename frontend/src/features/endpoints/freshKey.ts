import { useEffect, useState } from "react";

// A new key travels to its endpoint's page in memory. In the history's state it would be written to disk.
const waiting = new Map<string, string>();

export function handOverKey(endpointId: string, key: string): void {
  waiting.set(endpointId, key);
}

/** The key that was just made for an endpoint, for as long as its page stays open. */
export function useFreshKey(endpointId: string) {
  const state = useState(() => waiting.get(endpointId));
  useEffect(() => void waiting.delete(endpointId), [endpointId]);
  return state;
}
