import { Flex } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useCallback, useMemo } from "react";
import { Outlet, useParams } from "react-router";

import type { Schemas } from "@/api/client";
import { Loaded } from "@/components/Loaded";
import { useCatalogue } from "@/features/catalogue/api/catalogue";
import type { Catalogue } from "@/features/catalogue/types";
import { remove as without } from "@/features/graph/edits";
import { titleOf } from "@/features/graph/ports";
import { useAnalysis } from "@/features/pipelines/api/analysis";
import { usePipeline } from "@/features/pipelines/api/pipelines";
import { LeaveGuard } from "@/features/pipelines/components/LeaveGuard";
import { SaveTrouble } from "@/features/pipelines/components/SaveTrouble";
import { Toolbar } from "@/features/pipelines/components/Toolbar";
import type { Editing } from "@/features/pipelines/editing";
import { usePipelineDraft } from "@/features/pipelines/usePipelineDraft";
import { useCanEdit } from "@/lib/project";
import { useRouteParam } from "@/lib/route";

export function PipelinePage() {
  const pipeline = usePipeline(useRouteParam("pipelineId"));
  return (
    <Loaded query={useCatalogue()} page>
      {(catalogue) => (
        <Loaded query={pipeline} page>
          {(loaded) => (
            <Editor
              key={`${loaded.id} ${loaded.revision}`}
              pipeline={loaded}
              catalogue={catalogue}
              onReload={() => void pipeline.refetch()}
            />
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

interface Props {
  pipeline: Schemas["PipelineDetail"];
  catalogue: Catalogue;
  onReload: () => void;
}

function Editor({ pipeline, catalogue, onReload }: Props) {
  const draft = usePipelineDraft(pipeline);
  const { id, edit: editDocument, document } = draft;
  const { graph } = document;
  const { data: analysis, error: analysisError } = useAnalysis(pipeline.project_id, graph);
  const editable = useCanEdit();
  const { nodeId } = useParams();
  useDocumentTitle(`${document.name} · Modelyard`);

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
  const remove = useCallback<Editing["remove"]>((nodes, wires) => edit((now) => without(now, nodes, wires)), [edit]);
  const editing = useMemo<Editing>(
    () => ({ pipelineId: id, catalogue, graph, analysis, analysisError, edit, remove }),
    [id, catalogue, graph, analysis, analysisError, edit, remove],
  );

  return (
    <Flex direction="column" h="100vh">
      <Toolbar draft={draft} inside={nodeId && titleOf(catalogue, graph, nodeId)} />
      <SaveTrouble draft={draft} onReload={onReload} />
      <Outlet context={editing} />
      <LeaveGuard draft={draft} />
    </Flex>
  );
}
