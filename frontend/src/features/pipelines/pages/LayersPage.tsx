import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";

import { useSelection } from "@/components/flow/useViewState";
import { NotFound } from "@/components/NotFound";
import { valueOf } from "@/features/catalogue/params";
import { setParam } from "@/features/graph/edits";
import { architectureParam } from "@/features/graph/ports";
import { readArchitecture } from "@/features/network/architecture";
import { LayerEditor } from "@/features/network/components/LayerEditor";
import { ProblemList } from "@/features/pipelines/components/ProblemList";
import { useEditing } from "@/features/pipelines/editing";
import { useRouteParam } from "@/lib/route";

export function LayersPage() {
  const id = useRouteParam("nodeId");
  const { catalogue, graph, analysis, edit } = useEditing();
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
  if (!param) return <NotFound />;
  return (
    <ReactFlowProvider>
      <LayerEditor
        network={network}
        selection={selection}
        footer={<ProblemList onPick={({ layer }) => selection.set(layer ? [layer] : [])} />}
        onChange={(architecture) => edit((now) => setParam(now, id, param.name, architecture))}
      />
    </ReactFlowProvider>
  );
}
