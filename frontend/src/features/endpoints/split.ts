import type { Schemas } from "@/api/client";

type Endpoint = Pick<Schemas["EndpointDetail"], "state" | "serving_version" | "candidate" | "replicas"> & {
  version: { number: number };
};

export interface Share {
  version: number;
  role: "serving" | "incoming" | "canary" | "shadow" | "draining" | "failed" | "stopped";
  /** Of the requests: those that it answers, or for a shadow those that it gets a copy of. */
  percent: number;
  running: number;
}

/** Each version that has a part in the endpoint now, and its share of the requests. */
export function split({
  state,
  version: { number: deployed },
  serving_version,
  candidate,
  replicas,
}: Endpoint): Share[] {
  const share = (version: number, role: Share["role"], percent = 0): Share => {
    const running = replicas.filter((replica) => replica.version === version && replica.state === "running").length;
    return { version, role, percent, running };
  };
  if (state === "stopped") return [share(deployed, "stopped")];

  const serving = serving_version === null ? undefined : share(serving_version, "serving", 100);
  const others = deployed === serving_version ? [] : [share(deployed, state === "failed" ? "failed" : "incoming")];
  if (candidate) others.push(share(candidate.version, candidate.trial));
  for (const other of others) {
    if (!serving || !other.running) continue;
    other.percent = candidate?.percent ?? (100 * other.running) / (other.running + serving.running);
    if (other.role !== "shadow") serving.percent -= other.percent;
  }
  const shares = serving ? [serving, ...others] : others;
  const left = new Set(replicas.map(({ version }) => version).filter((n) => !shares.some((s) => s.version === n)));
  return [...shares, ...[...left].map((version) => share(version, "draining"))];
}
