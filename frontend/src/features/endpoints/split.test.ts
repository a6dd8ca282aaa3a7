import { expect, test } from "vitest";

import { split } from "./split";

type Endpoint = Parameters<typeof split>[0];

function shares(endpoint: Partial<Endpoint>, ...fleet: [number, Endpoint["replicas"][number]["state"]][]) {
  const replicas = fleet.map(([version, state], id) => ({ id: String(id), version, state, reason: "" }));
  const plain: Endpoint = { state: "ready", version: { number: 1 }, serving_version: 1, candidate: null, replicas };
  return split({ ...plain, ...endpoint }).map(({ version, role, percent }) => `${version} ${role} ${percent}`);
}

test("a canary takes its share only once it runs, and a shadow takes none", () => {
  const candidate = { version: 2, trial: "canary", percent: 10 } as const;
  expect(shares({ candidate }, [1, "running"], [2, "starting"])).toEqual(["1 serving 100", "2 canary 0"]);
  expect(shares({ candidate }, [1, "running"], [2, "running"])).toEqual(["1 serving 90", "2 canary 10"]);
  const shadow = { ...candidate, trial: "shadow" } as const;
  expect(shares({ candidate: shadow }, [1, "running"], [2, "running"])).toEqual(["1 serving 100", "2 shadow 10"]);
});

test("during an update the versions share by their running replicas", () => {
  const updating = { state: "updating", version: { number: 3 } } as const;
  expect(shares(updating, [1, "running"], [1, "draining"], [2, "draining"], [3, "running"])).toEqual([
    "1 serving 50",
    "3 incoming 50",
    "2 draining 0",
  ]);
});
