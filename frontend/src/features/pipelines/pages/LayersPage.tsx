import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import { useNavigate } from "react-router";

import { useSelection } from "@/components/flow/useViewState";
import { NotFound } from "@/components/NotFound";
import { valueOf } from "@/features/catalogue/params";
import type { Problem } from "@/features/catalogue/types";
import { setParam } from "@/features/graph/edits";
import { architectureParam } from "@/features/graph/ports";
import { readArchitecture } from "@/features/network/architecture";
import { LayerEditor } from "@/features/network/components/LayerEditor";
import { ProblemList } from "@/features/pipelines/components/ProblemList";
import { useEditing } from "@/features/pipelines/editing";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function LayersPage() {
  const id = useRouteParam("nodeId");
  const { pipelineId, catalogue, graph, analysis, edit } = useEditing();
  const navigate = useNavigate();
  const to = useProjectPaths();
  const selection = useSelection();
  const node = graph.nodes.find((other) => other.id === id);
  const param = architectureParam(catalogue, node);
  const value = node && param && valueOf(node.params, param);
  const network = useMemo(
    () => ({
      specs: catalogue.layers,
      architecture: readArchitecture(value),
      shapes: analysis?.nodes[id]?.shapes ?? [],
      problems: analysis?.problems.filter((problem) => problem.node === id) ?? [],
    }),
    [catalogue, value, analysis, id],
  );

  function show({ node: at, layer }: Problem) {
    if (at === id && layer) selection.set([layer]);
    else void navigate(to.pipeline(pipelineId));
  }

  if (!param) return <NotFound />;
  return (
    <ReactFlowProvider>
      <LayerEditor
        network={network}
        selection={selection}
        footer={<ProblemList onPick={show} />}
        onChange={(architecture) => edit((now) => setParam(now, id, param.name, architecture))}
      />
    </ReactFlowProvider>
  );
}
