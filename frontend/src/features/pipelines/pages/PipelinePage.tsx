import { Flex } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useCallback, useMemo } from "react";
import { useTranslation } from "react-i18next";
import { Outlet, useParams } from "react-router";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { useCatalogue } from "@/features/catalogue/api/catalogue";
import type { Catalogue } from "@/features/catalogue/types";
import { remove } from "@/features/graph/edits";
import { titleOf } from "@/features/graph/ports";
import { useAnalysis } from "@/features/pipelines/api/analysis";
import { usePipeline } from "@/features/pipelines/api/pipelines";
import { LeaveGuard } from "@/features/pipelines/components/LeaveGuard";
import { SaveTrouble } from "@/features/pipelines/components/SaveTrouble";
import { Toolbar } from "@/features/pipelines/components/Toolbar";
import type { Editing } from "@/features/pipelines/editing";
import { withRunWarnings } from "@/features/pipelines/outcomes";
import { useCanvasRuns } from "@/features/pipelines/useCanvasRuns";
import { usePipelineDraft } from "@/features/pipelines/usePipelineDraft";
import { useRunHardware } from "@/features/runs/useRunHardware";
import { useCanEdit } from "@/lib/project";
import { useRouteParam } from "@/lib/route";

export function PipelinePage() {
  const pipeline = usePipeline(useRouteParam("pipelineId"));
  return (
    <Loaded query={useCatalogue()} page>
      {(catalogue) => (
        <Loaded query={pipeline} page>
          {(loaded) => <Editor key={loaded.id} pipeline={loaded} catalogue={catalogue} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function Editor({ pipeline, catalogue }: { pipeline: Schemas["PipelineDetail"]; catalogue: Catalogue }) {
  const { t } = useTranslation();
  const draft = usePipelineDraft(pipeline);
  const { id, edit: editDocument, document } = draft;
  const { graph } = document;
  const [hardware] = useRunHardware(id);
  const { data: analysis, error: analysisError } = useAnalysis(pipeline.project_id, graph, hardware);
  const editable = useCanEdit();
  const { nodeId } = useParams();
  useDocumentTitle(`${document.name} · Modelyard`);

  /** A run or an export takes what the server holds, which must be what the user sees. */
  async function save() {
    if (!(await draft.flush())) throw new Error(t("editor.runUnsaved"));
    if (await draft.catchUp()) throw new Error(t("conflict.caughtUp"));
  }

  const edit = useCallback<Editing["edit"]>(
    (change, key) => {
      if (!editable) return;
      editDocument((now) => {
        const graph = change(now.graph);
        return graph === now.graph ? now : { ...now, graph };
      }, key);
    },
    [editable, editDocument],
  );
  const runs = useCanvasRuns(id, catalogue, graph, save);
  const warnings = useMemo(() => withRunWarnings(analysis?.warnings ?? [], runs.outcomes), [analysis, runs.outcomes]);
  const editing: Editing = {
    pipelineId: id,
    catalogue,
    graph,
    analysis,
    analysisError,
    warnings,
    runs,
    edit,
    remove: (nodes, wires) => edit((now) => remove(now, nodes, wires)),
  };

  return (
    <Flex direction="column" h="100vh">
      <Toolbar draft={draft} save={save} inside={nodeId && titleOf(catalogue, graph, nodeId)} />
      <SaveTrouble draft={draft} />
      <Outlet context={editing} />
      <LeaveGuard draft={draft} />
    </Flex>
  );
}
