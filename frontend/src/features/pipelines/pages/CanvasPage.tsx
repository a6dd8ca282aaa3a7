import { Stack, Text, Title } from "@mantine/core";
import { ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { FIT } from "@/components/flow/FlowCanvas";
import { Palette } from "@/components/flow/Palette";
import { useSelection } from "@/components/flow/useViewState";
import { Workbench } from "@/components/flow/Workbench";
import { componentLook } from "@/features/catalogue/looks";
import type { Problem } from "@/features/catalogue/types";
import { addNode, newNode, placeBelow } from "@/features/graph/edits";
import { architectureParam } from "@/features/graph/ports";
import type { Position } from "@/features/graph/types";
import { NodeInspector } from "@/features/pipelines/components/NodeInspector";
import { PipelineCanvas } from "@/features/pipelines/components/PipelineCanvas";
import { ProblemList } from "@/features/pipelines/components/ProblemList";
import { useEditing } from "@/features/pipelines/editing";
import { useServerText } from "@/i18n/useServerText";
import { useCanEdit } from "@/lib/project";
import { useProjectPaths } from "@/lib/route";

export function CanvasPage() {
  return (
    <ReactFlowProvider>
      <GraphEditor />
    </ReactFlowProvider>
  );
}

function GraphEditor() {
  const { t } = useTranslation();
  const text = useServerText();
  const navigate = useNavigate();
  const to = useProjectPaths();
  const { fitView } = useReactFlow();
  const { pipelineId, catalogue, graph, edit } = useEditing();
  const selection = useSelection();
  const selected = graph.nodes.find((node) => selection.ids.length === 1 && node.id === selection.ids[0]);

  function add(component: string, position: Position) {
    const node = newNode(graph, component, position);
    edit((now) => addNode(now, node));
    selection.set([node.id]);
  }

  function pick(component: string) {
    add(component, placeBelow(graph));
    void fitView(FIT);
  }

  function openLayers(id: string) {
    const node = graph.nodes.find((other) => other.id === id);
    if (architectureParam(catalogue, node)) void navigate(to.layers(pipelineId, id));
  }

  function show({ node, layer }: Problem) {
    if (node && layer) openLayers(node);
    else selection.set(node ? [node] : []);
  }

  const items = catalogue.components.map((spec) => ({
    ...spec,
    group: text(`categories.${spec.category}`, spec.category),
    look: componentLook(spec.name),
  }));
  return (
    <Workbench
      palette={<Palette items={items} hint={t("canvas.paletteHint")} onPick={pick} />}
      inspector={
        <>
          {selected ? <NodeInspector key={selected.id} node={selected} /> : <Help />}
          <ProblemList onPick={show} />
        </>
      }
    >
      <PipelineCanvas selection={selection} onAdd={add} onOpen={openLayers} />
    </Workbench>
  );
}

function Help() {
  const { t } = useTranslation();
  const topics = useCanEdit() ? (["select", "wire", "layers", "delete"] as const) : [];
  return (
    <Stack p="md" gap="sm" flex={1}>
      <Title order={2}>{t(topics.length ? "canvas.help.title" : "projects.readOnly")}</Title>
      {topics.length === 0 && <Text c="dimmed">{t("projects.readOnlyCanvas")}</Text>}
      {topics.map((topic) => (
        <Text key={topic} c="dimmed">
          {t(`canvas.help.${topic}`)}
        </Text>
      ))}
    </Stack>
  );
}
