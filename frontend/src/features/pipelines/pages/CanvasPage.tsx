import { useDisclosure } from "@mantine/hooks";
import { ReactFlowProvider } from "@xyflow/react";
import { type KeyboardEvent, useMemo } from "react";
import { useTranslation } from "react-i18next";

import { Palette } from "@/components/flow/Palette";
import { QuickPick } from "@/components/flow/QuickPick";
import { useCanvasView } from "@/components/flow/useCanvasView";
import { useShortcuts } from "@/components/flow/useShortcuts";
import { useSelection } from "@/components/flow/useViewState";
import { Workbench } from "@/components/flow/Workbench";
import { inPaletteOrder } from "@/features/catalogue/componentLooks";
import type { Problem } from "@/features/catalogue/types";
import { boxesOf } from "@/features/graph/placing";
import { Inspector } from "@/features/pipelines/components/Inspector";
import { PipelineCanvas } from "@/features/pipelines/components/PipelineCanvas";
import { ProblemList } from "@/features/pipelines/components/ProblemList";
import { RunDock } from "@/features/pipelines/components/RunDock";
import { useEditing } from "@/features/pipelines/editing";
import { useCanvasActions } from "@/features/pipelines/useCanvasActions";
import { listed, useOffers } from "@/features/pipelines/useOffers";
import { useServerText } from "@/i18n/useServerText";
import { useCanEdit } from "@/lib/project";

export function CanvasPage() {
  return (
    <ReactFlowProvider>
      <GraphEditor />
    </ReactFlowProvider>
  );
}

const focus = (selector: string) => document.querySelector<HTMLElement>(`[data-settings] ${selector}`)?.focus();

function GraphEditor() {
  const { t } = useTranslation();
  const text = useServerText();
  const editable = useCanEdit();
  const { catalogue, graph, runs } = useEditing();
  const { ids, set } = useSelection();
  // Undo can take away what is selected.
  const selected = useMemo(() => {
    const present = new Set(boxesOf(graph).map((box) => box.id));
    return ids.every((id) => present.has(id)) ? ids : ids.filter((id) => present.has(id));
  }, [ids, graph]);
  const selection = { ids: selected, set };
  const view = useCanvasView(selection);
  const actions = useCanvasActions(selected, view);
  const offers = useOffers(actions, view);
  const [previewing, preview] = useDisclosure();
  const { node } = actions;

  function showOutput(id: string) {
    preview.open();
    view.show([id]);
  }

  function runUpTo(id: string) {
    runs.start(id);
    showOutput(id);
  }

  function showProblem({ node: at, layer }: Problem) {
    if (!(at && layer && actions.openLayers(at))) view.show(at ? [at] : [], { focus: false });
  }

  /** Escape in a field goes back to the canvas, unless it is closing a list or a dialog. */
  function leaveField({ key, target }: KeyboardEvent) {
    if (key === "Escape" && !(target as Element).closest("[data-expanded], [role=dialog]")) view.show(selected);
  }

  useShortcuts({
    g: offers.nodes,
    p: previewing || !node ? preview.toggle : () => showOutput(node.id),
    ...(editable && {
      e: () => focus(":is(input:not([type=hidden]), textarea)"),
      f2: () => focus("[data-label]"),
      n: actions.addNote,
      w: node && (() => offers.wires(node)),
      "mod+d": actions.duplicate,
      "mod+enter": () => runs.start(),
      "shift+enter": node && (() => runUpTo(node.id)),
    }),
  });

  const items = inPaletteOrder(catalogue.components).map((spec) => ({
    ...listed(spec),
    group: text(`categories.${spec.category}`, spec.category),
  }));
  const pick = (name: string) => catalogue.components.filter((spec) => spec.name === name).forEach(actions.follow);
  return (
    <Workbench
      palette={<Palette items={items} hint={t("canvas.paletteHint")} onPick={pick} />}
      inspector={
        <div style={{ display: "contents" }} onKeyDown={leaveField}>
          <Inspector selected={selected} actions={actions} onRunUpTo={runUpTo} />
          <ProblemList onPick={showProblem} />
        </div>
      }
      below={<RunDock node={node} opened={previewing} onToggle={preview.toggle} onShow={showOutput} />}
    >
      <PipelineCanvas
        selection={selection}
        actions={actions}
        offers={offers}
        onOpen={(id) => actions.openLayers(id) || showOutput(id)}
      />
      {offers.offer && <QuickPick offer={offers.offer} onClose={offers.close} />}
    </Workbench>
  );
}
