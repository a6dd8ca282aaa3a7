import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import { useNavigate, useSearchParams } from "react-router";

import { useSelection } from "@/components/flow/useViewState";
import { NotFound } from "@/components/NotFound";
import { valueOf } from "@/features/catalogue/params";
import type { Catalogue, Problem } from "@/features/catalogue/types";
import { setParam } from "@/features/graph/edits";
import { architectureParam, specOf } from "@/features/graph/ports";
import type { Graph } from "@/features/graph/types";
import { readArchitecture } from "@/features/network/architecture";
import { LayerEditor } from "@/features/network/components/LayerEditor";
import { ProblemList } from "@/features/pipelines/components/ProblemList";
import { useEditing } from "@/features/pipelines/editing";
import { useProjectPaths, useRouteParam } from "@/lib/route";

const USUAL_BATCH_SIZE = 64;

/** The largest batch of the nodes that a network is wired to. */
function batchSizeAfter(catalogue: Catalogue, graph: Graph, id: string): number {
  const sizes = graph.nodes
    .filter((node) => graph.edges.some((wire) => wire.source === id && wire.target === node.id))
    .map((node) => {
      const param = specOf(catalogue, node)?.params.find(({ name }) => name === "batch_size");
      return (param && Number(valueOf(node.params, param))) || 0;
    });
  return Math.max(0, ...sizes) || USUAL_BATCH_SIZE;
}

export function LayersPage() {
  const id = useRouteParam("nodeId");
  const { pipelineId, catalogue, graph, analysis, edit } = useEditing();
  const navigate = useNavigate();
  const to = useProjectPaths();
  const selection = useSelection();
  const [search, setSearch] = useSearchParams();
  const opened = search.get("block") ?? "";
  const node = graph.nodes.find((other) => other.id === id);
  const param = architectureParam(catalogue, node);
  const value = node && param && valueOf(node.params, param);
  const architecture = useMemo(() => readArchitecture(value), [value]);

  function open(path: string[], selected: string[] = []) {
    if (path.join("/") !== opened) setSearch(path.length ? { block: path.join("/") } : {});
    selection.set(selected);
  }

  function show({ node: at, layer }: Problem) {
    if (at === id && layer) open(layer.split("/").slice(0, -1), layer.split("/").slice(-1));
    else void navigate(to.pipeline(pipelineId));
  }

  if (!param) return <NotFound />;
  const network = {
    specs: catalogue.layers,
    presets: catalogue.presets,
    architecture,
    shapes: analysis?.nodes[id]?.shapes ?? [],
    totals: analysis?.nodes[id]?.network ?? null,
    problems: analysis?.problems.filter((problem) => problem.node === id) ?? [],
    batchSize: batchSizeAfter(catalogue, graph, id),
  };
  return (
    <ReactFlowProvider key={opened}>
      <LayerEditor
        network={network}
        path={opened ? opened.split("/") : []}
        selection={selection}
        footer={<ProblemList onPick={show} />}
        onOpen={open}
        onChange={(next, key) => edit((now) => setParam(now, id, param.name, next), key && `${id}/${opened}/${key}`)}
      />
    </ReactFlowProvider>
  );
}
