import { useState, useSyncExternalStore } from "react";

import type { Schemas } from "@/api/client";
import { History } from "@/components/flow/history";
import type { Graph } from "@/features/graph/types";

import { savePipeline } from "./api/pipelines";
import { Autosave } from "./autosave";

export interface Document {
  name: string;
  graph: Graph;
}

export type PipelineDraft = ReturnType<typeof usePipelineDraft>;

function open({ id, name, graph, revision }: Schemas["PipelineDetail"]) {
  const history = new History<Document>();
  const autosave = new Autosave<Document>({ name, graph }, revision, async (document, revision) => {
    const saved = await savePipeline(id, { ...document, revision });
    return saved.revision;
  });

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
  };
  return { history, autosave, actions };
}

/** The pipeline as it is being edited: saved as it changes, with undo and redo. */
export function usePipelineDraft(pipeline: Schemas["PipelineDetail"]) {
  const [{ history, autosave, actions }] = useState(() => open(pipeline));
  const draft = useSyncExternalStore(autosave.subscribe, autosave.current);
  return { ...draft, ...actions, id: pipeline.id, canUndo: history.canUndo, canRedo: history.canRedo };
}
