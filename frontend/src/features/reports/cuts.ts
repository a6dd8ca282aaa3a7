import type { Curve } from "./types";

/** What comes of flagging every row that scores at least `threshold`. Ratios of nothing are null. */
export interface Cut {
  threshold: number;
  found: number;
  missed: number;
  falseAlarms: number;
  passed: number;
  precision: number | null;
  recall: number;
  fallout: number;
  f1: number;
  /** The share of all the rows that are flagged. */
  flagged: number;
  lift: number | null;
}

type Counts = Pick<Curve, "positives" | "negatives" | "thresholds" | "true_positives" | "false_positives">;

export function cutsOf({ positives, negatives, thresholds, true_positives, false_positives }: Counts): Cut[] {
  const rows = positives + negatives;
  return thresholds.map((threshold, place) => {
    const [found, falseAlarms] = [true_positives[place]!, false_positives[place]!];
    const precision = found + falseAlarms ? found / (found + falseAlarms) : null;
    return {
      threshold,
      found,
      missed: positives - found,
      falseAlarms,
      passed: negatives - falseAlarms,
      precision,
      recall: found / positives,
      fallout: falseAlarms / negatives,
      f1: (2 * found) / (found + falseAlarms + positives),
      flagged: (found + falseAlarms) / rows,
      lift: precision === null ? null : (precision * rows) / positives,
    };
  });
}

/** The first of those that tie, which has the highest threshold. */
export function best(cuts: Cut[], merit: (cut: Cut) => number): Cut {
  return cuts.reduce((leader, cut) => (merit(cut) > merit(leader) ? cut : leader));
}

export function nearest(cuts: Cut[], threshold: number): Cut {
  return best(cuts, (cut) => -Math.abs(cut.threshold - threshold));
}

export function separation(cut: Cut): number {
  return cut.recall - cut.fallout;
}
