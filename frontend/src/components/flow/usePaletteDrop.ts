import { useReactFlow, type XYPosition } from "@xyflow/react";
import type { DragEvent } from "react";

import { DRAG_TYPE } from "./Palette";

/** Handlers that let a canvas receive palette items. Points are in the canvas's own coordinates. */
export function usePaletteDrop(
  onDrop: (name: string, point: XYPosition) => void,
  onHover?: (point: XYPosition | null) => void,
) {
  const { screenToFlowPosition } = useReactFlow();
  const pointOf = (event: DragEvent) => screenToFlowPosition({ x: event.clientX, y: event.clientY });
  const fromPalette = (event: DragEvent) => event.dataTransfer.types.includes(DRAG_TYPE);
  return {
    onDragOver: (event: DragEvent) => {
      if (!fromPalette(event)) return;
      event.preventDefault();
      onHover?.(pointOf(event));
    },
    onDragLeave: () => onHover?.(null),
    onDrop: (event: DragEvent) => {
      if (!fromPalette(event)) return;
      event.preventDefault();
      onHover?.(null);
      onDrop(event.dataTransfer.getData(DRAG_TYPE), pointOf(event));
    },
  };
}
