import "@xyflow/react/dist/style.css";

import { useComputedColorScheme } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconMap2 } from "@tabler/icons-react";
import {
  Background,
  ControlButton,
  Controls,
  MiniMap,
  type Node,
  ReactFlow,
  type ReactFlowProps,
  SelectionMode,
} from "@xyflow/react";
import { useCallback, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";

import { useCanEdit } from "@/lib/project";

import classes from "./flow.module.css";

export const FIT = { maxZoom: 1, padding: "20px" } as const;

const MAP = { width: 132, height: 96 };
const DELETE_KEYS = ["Delete", "Backspace"];
const ADDING_KEYS = ["Control", "Meta", "Shift"];

interface Props<N extends Node> extends ReactFlowProps<N> {
  /** Offers a minimap. A function gives each node's Mantine colour on it. */
  minimap?: boolean | ((node: N) => string);
}

/** React Flow with the application's look and language. */
export function FlowCanvas<N extends Node>({ minimap, children, ...props }: Props<N>) {
  const { t } = useTranslation();
  const editable = useCanEdit();
  const scheme = useComputedColorScheme("light", { getInitialValueInEffect: false });
  // A canvas that opens empty would otherwise jump to centre the first node dropped on it.
  const [fit] = useState(Boolean(props.nodes?.length));
  const [mapShown, showMap] = useLocalStorage({ key: "minimap", defaultValue: true, getInitialValueInEffect: false });
  const colour = useCallback(
    (node: N) => `var(--mantine-color-${typeof minimap === "function" ? minimap(node) : "gray"}-4)`,
    [minimap],
  );
  const labels = useMemo(
    () => ({
      "node.a11yDescription.default": t("canvas.nodeKeys"),
      "node.a11yDescription.ariaLiveMessage": ({ x, y }: { x: number; y: number }) => t("canvas.moved", { x, y }),
      "edge.a11yDescription.default": t("canvas.wireKeys"),
      "controls.ariaLabel": t("canvas.view"),
      "controls.zoomIn.ariaLabel": t("canvas.zoomIn"),
      "controls.zoomOut.ariaLabel": t("canvas.zoomOut"),
      "controls.fitView.ariaLabel": t("canvas.fit"),
    }),
    [t],
  );
  return (
    <ReactFlow
      className={classes.canvas}
      forceColorMode={scheme}
      ariaLabelConfig={labels}
      fitView={fit}
      fitViewOptions={FIT}
      minZoom={0.05}
      maxZoom={1.5}
      zoomOnDoubleClick={false}
      deleteKeyCode={editable ? DELETE_KEYS : null}
      selectionMode={SelectionMode.Partial}
      multiSelectionKeyCode={ADDING_KEYS}
      nodesDraggable={editable}
      nodesConnectable={editable}
      {...props}
    >
      <Background gap={16} size={1.5} />
      <Controls showInteractive={false} fitViewOptions={FIT}>
        {minimap && (
          <ControlButton
            aria-label={t("flow.minimap")}
            title={t("flow.minimap")}
            aria-pressed={mapShown}
            onClick={() => showMap(!mapShown)}
          >
            <IconMap2 style={{ fill: "none", maxWidth: 15, maxHeight: 15 }} />
          </ControlButton>
        )}
      </Controls>
      {minimap && mapShown && Boolean(props.nodes?.length) && (
        <MiniMap<N>
          pannable
          zoomable
          ariaLabel={t("flow.overview")}
          nodeColor={colour}
          nodeBorderRadius={12}
          width={MAP.width}
          height={MAP.height}
          style={MAP}
        />
      )}
      {children}
    </ReactFlow>
  );
}
