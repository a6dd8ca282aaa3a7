import { useMemo, useState } from "react";

import { useParameters } from "@/lib/choice";

import type { Sweep, Trial } from "./api/sweeps";
import { axisOf, objectiveAxis, passes, readBrushes, writeBrushes } from "./axes";

export type Selection = ReturnType<typeof useSelection>;

/** The trials that pass the brushes, which are kept in the address, and the one under the pointer. */
export function useSelection(sweep: Sweep, all: Trial[]) {
  const [params, update] = useParameters();
  const kept = params.get("brush") ?? "";
  // A drag is too quick for the address, and it stands until the address has caught up with it.
  const [dragged, setDragged] = useState<{ from: string; text: string }>();
  if (dragged && dragged.from !== kept) setDragged(undefined);
  const [pointed, point] = useState<string | null>(null);
  const text = dragged?.text ?? kept;
  const brushes = useMemo(() => readBrushes(text), [text]);
  const axes = useMemo(() => [...sweep.space.map(axisOf), objectiveAxis(all)], [sweep.space, all]);

  function change(next: string, done: boolean) {
    setDragged({ from: kept, text: next });
    if (done) update({ brush: next, page: null });
  }

  return {
    axes,
    brushes,
    trials: useMemo(() => all.filter((trial) => passes(trial, axes, brushes)), [all, axes, brushes]),
    /** As of the last drag's end, for what is slow to redraw. */
    settled: useMemo(() => all.filter((trial) => passes(trial, axes, readBrushes(kept))), [all, axes, kept]),
    pointed,
    point,
    clear: () => change("", true),
    brush(key: string, span: [number, number] | null, done: boolean) {
      const next = new Map(brushes);
      if (span) next.set(key, span);
      else next.delete(key);
      change(writeBrushes(next), done);
    },
  };
}
