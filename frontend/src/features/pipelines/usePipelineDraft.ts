import { useWindowEvent } from "@mantine/hooks";
import { useState, useSyncExternalStore } from "react";

import type { Schemas } from "@/api/client";
import { hasStatus } from "@/api/errors";
import { History } from "@/components/flow/history";
import type { Graph } from "@/features/graph/types";

import { restoreRevision } from "./api/history";
import { getPipeline, savePipeline } from "./api/pipelines";
import { Autosave } from "./autosave";

type Stored = Schemas["PipelineDetail"];

export interface Document {
  name: string;
  graph: Graph;
}

export type PipelineDraft = ReturnType<typeof usePipelineDraft>;

const documentOf = ({ name, graph }: Stored): Document => ({ name, graph });

function open(pipeline: Stored) {
  const { id } = pipeline;
  const session = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const history = new History<Document>();
  const autosave = new Autosave(documentOf(pipeline), pipeline.revision, async (document, revision) => {
    const saved = await savePipeline(id, { ...document, revision, session });
    return saved.revision;
  });

  /** Shows what the server holds, as a step that can be undone. */
  function turnTo(stored: Stored) {
    history.record(autosave.current().document);
    autosave.adopt(documentOf(stored), stored.revision);
  }

  /** Takes what was saved elsewhere, if nothing here would be lost. Says whether there was any. */
  async function catchUp(): Promise<boolean> {
    const stored = await getPipeline(id);
    if (autosave.current().status !== "saved" || stored.revision <= autosave.revision) return false;
    // Undoing an older step of this tab's would take the other's work with it, unseen.
    history.clear();
    autosave.adopt(documentOf(stored), stored.revision);
    return true;
  }

  async function restore(number: number) {
    if (!(await autosave.flush())) throw autosave.current().error!;
    try {
      turnTo(await restoreRevision(id, number, autosave.revision));
    } catch (error) {
      if (hasStatus(error, 409)) await catchUp();
      throw error;
    }
  }

  async function keepMine() {
    const theirs = await getPipeline(id);
    await autosave.overrule(documentOf(theirs), theirs.revision);
  }

  const actions = {
    /** Edits with one `key` that follow each other closely are undone together. */
    edit: (change: (document: Document) => Document, key?: string) =>
      autosave.edit((before) => {
        const after = change(before);
        if (after !== before) history.record(before, key);
        return after;
      }),
    undo: () => autosave.edit((now) => history.undo(now)),
    redo: () => autosave.edit((now) => history.redo(now)),
    flush: autosave.flush,
    takeTheirs: async () => turnTo(await getPipeline(id)),
    keepMine,
    catchUp,
    restore,
  };
  return { history, autosave, actions };
}

/** The pipeline as it is being edited: saved as it changes, with undo and redo. */
export function usePipelineDraft(pipeline: Stored) {
  const [{ history, autosave, actions }] = useState(() => open(pipeline));
  const draft = useSyncExternalStore(autosave.subscribe, autosave.current);
  // If this fails, the next save finds any conflict.
  useWindowEvent("focus", () => void actions.catchUp().catch(() => false));
  return { ...draft, ...actions, id: pipeline.id, canUndo: history.canUndo, canRedo: history.canRedo };
}
