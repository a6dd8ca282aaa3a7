import "@xyflow/react/dist/style.css";

import { useComputedColorScheme } from "@mantine/core";
import { Background, Controls, type Node, ReactFlow, type ReactFlowProps } from "@xyflow/react";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";

import { useCanEdit } from "@/lib/project";

import classes from "./flow.module.css";

export const FIT = { maxZoom: 1, padding: "20px" } as const;

const DELETE_KEYS = ["Delete", "Backspace"];

/** React Flow with the application's look and language. */
export function FlowCanvas<N extends Node>({ children, ...props }: ReactFlowProps<N>) {
  const { t } = useTranslation();
  const editable = useCanEdit();
  const scheme = useComputedColorScheme("light", { getInitialValueInEffect: false });
  // A canvas that opens empty would otherwise jump to centre the first node dropped on it.
  const [fit] = useState(Boolean(props.nodes?.length));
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
      minZoom={0.2}
      maxZoom={1.5}
      zoomOnDoubleClick={false}
      deleteKeyCode={editable ? DELETE_KEYS : null}
      nodesDraggable={editable}
      nodesConnectable={editable}
      {...props}
    >
      <Background gap={16} size={1.5} />
      <Controls showInteractive={false} fitViewOptions={FIT} />
      {children}
    </ReactFlow>
  );
}
