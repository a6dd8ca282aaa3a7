import type { Schemas } from "@/api/client";

import type { Offer } from "./api/sources";
import type { Goal } from "./api/sweeps";

/** The form's fields other than its parameters and its hardware. An empty number field holds "". */
export interface Search {
  metric: string;
  goal: Goal;
  summary: "last" | "best";
  sampler: Schemas["SweepOut"]["sampler"];
  trials: number | string;
  parallel: number | string;
  pruner: Schemas["Pruning"]["method"];
  warmup: number | string;
  /** The curve that pruning watches. Empty leaves that to the site. */
  curve: string;
}

export function usualSearch({ metrics }: Offer): Search {
  const known = metrics.filter(({ goal }) => goal);
  const metric = known.find(({ name }) => /(^|[/_])(val|eval)/.test(name)) ?? known[0] ?? metrics[0];
  const search = { sampler: "tpe", trials: 20, parallel: 2, pruner: "median", warmup: 3, curve: "" } as const;
  return { ...search, ...aimedAt(metric?.name ?? "", { metrics }, "minimize") };
}

/** A learner on the canvas keeps its best round's model, so its best validation loss is the one that counts. */
export function aimedAt(metric: string, { metrics }: Pick<Offer, "metrics">, goal: Goal) {
  const summary = metric.endsWith("/validation_loss") ? "best" : "last";
  return { metric, goal: metrics.find(({ name }) => name === metric)?.goal ?? goal, summary } as const;
}

export function searchRequest(search: Search, { metrics }: Offer) {
  const { goal, summary, sampler, pruner } = search;
  const curve = metrics.find(({ name }) => name === search.curve && name !== search.metric);
  return {
    objective: { metric: search.metric.trim(), goal, summary },
    sampler,
    trials: sampler === "grid" ? null : Number(search.trials),
    parallel: Number(search.parallel),
    pruning: {
      method: pruner,
      warmup: Number(search.warmup) || 1,
      after_trials: 3,
      metric: curve?.name,
      goal: curve?.goal,
    },
  };
}
