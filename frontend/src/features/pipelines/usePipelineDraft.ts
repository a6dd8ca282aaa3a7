import { useState, useSyncExternalStore } from "react";

import type { Schemas } from "@/api/client";

import { savePipeline } from "./api/pipelines";
import { Autosave } from "./autosave";

export type PipelineDraft = ReturnType<typeof usePipelineDraft>;

export function usePipelineDraft({ id, name, graph, revision }: Schemas["PipelineDetail"]) {
  const [autosave] = useState(
    () =>
      new Autosave({ name, graph }, revision, async (document, revision) => {
        const saved = await savePipeline(id, { ...document, revision });
        return saved.revision;
      }),
  );
  const draft = useSyncExternalStore(autosave.subscribe, autosave.current);
  return { ...draft, id, edit: autosave.edit, flush: autosave.flush };
}
