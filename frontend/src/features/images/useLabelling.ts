import { notifications } from "@mantine/notifications";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";

import { type Draft, useEdit } from "./api/drafts";
import { between } from "./cursor";
import type { Browsing } from "./useBrowsing";
import type { View } from "./useView";

export type Labelling = ReturnType<typeof useLabelling>;

/** A label that is shown before the server has it. `revision` is the draft's once it has. */
interface Early {
  positions: number[];
  label: number;
  revision?: number;
}

const NOTHING = { positions: [] as number[], all: false, at: "" };

/** The selection, and giving it a class. With nothing selected, the image under the cursor gets the class. */
export function useLabelling(
  draft: Draft,
  gallery: Schemas["DraftGalleryOut"],
  view: View,
  browsing: Browsing,
  stale: boolean,
) {
  const { t } = useTranslation();
  const edit = useEdit(draft);
  const [early, setEarly] = useState<Early[]>([]);
  const [steps, setSteps] = useState(0);
  const [chosen, setChosen] = useState(NOTHING);
  const { positions, current } = browsing;

  const at = JSON.stringify(view.query);
  const all = chosen.at === at && chosen.all;
  const selected = all ? positions : chosen.at === at ? positions.filter((one) => chosen.positions.includes(one)) : [];
  const select = (next: number[], everything = false) => setChosen({ positions: next, all: everything, at });
  const unseen = early.filter(({ revision }) => revision === undefined || revision > gallery.revision);
  const labelOf = (position: number) => unseen.findLast((one) => one.positions.includes(position))?.label;

  async function send(body: Schemas["LabelsIn"] | null) {
    const done = await edit.mutateAsync(body).catch(() => undefined);
    if (done?.skipped) notifications.show({ color: "yellow", message: t("images.skipped", { count: done.skipped }) });
    return done;
  }

  /** It has a new class, and is still shown only because the page has not been fetched again. */
  const isLeaving = (position: number) =>
    view.filter.label != null && (labelOf(position) ?? view.filter.label) !== view.filter.label;

  function give(label: number) {
    const targets = selected.length ? selected : current && !isLeaving(current.position) ? [current.position] : [];
    if (!targets.length || stale) return;
    const shown: Early = { positions: targets, label };
    setEarly([...unseen, shown]);
    setChosen(NOTHING);
    setSteps(steps + 1);
    // Images that no longer pass the filter leave, and the next ones come to this page.
    const leaving = view.filter.label != null && view.filter.label !== label;
    if (leaving) browsing.setCursor({ position: targets.at(-1)! + 1 });
    else if (!selected.length) browsing.step(1);
    const which = all ? { matching: view.filter } : { positions: targets };
    void send({ label, seen: gallery.revision, ...which }).then((done) =>
      setEarly((list) => list.map((one) => (one === shown ? { ...one, revision: done?.draft.revision ?? 0 } : one))),
    );
  }

  function undo() {
    if (!draft.can_undo && !edit.isPending) return;
    void send(null).then((done) => {
      const back = done?.first;
      if (back != null && (view.filter.label != null || positions.includes(back)))
        browsing.setCursor({ position: back });
    });
  }

  function pick(position: number, keys: { shiftKey: boolean; ctrlKey: boolean; metaKey: boolean }) {
    if (keys.shiftKey) select([...selected, ...between(positions, current?.position ?? position, position)]);
    else if (keys.ctrlKey || keys.metaKey)
      toggle(position, selected.length || !current ? selected : [current.position]);
    else select([]);
    browsing.setCursor({ position });
  }

  function toggle(position: number, among = selected) {
    select(selected.includes(position) ? among.filter((one) => one !== position) : [...among, position]);
  }

  return {
    all,
    selected,
    count: all ? gallery.count : selected.length,
    steps,
    labelOf,
    selectPage: () => select(positions),
    selectAll: () => select([], true),
    clear: () => select([]),
    toggle,
    pick,
    give,
    undo,
  };
}
