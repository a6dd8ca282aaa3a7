import { useReactFlow, type XYPosition } from "@xyflow/react";
import type { DragEvent } from "react";

import { DRAG_TYPE, draggedName } from "./Palette";

/**
 * Handlers that let a canvas receive palette items. Points are in the canvas's own coordinates, and `wire` is the id of
 * the edge under the pointer.
 */
export function usePaletteDrop(
  onDrop: (name: string, point: XYPosition, wire?: string) => void,
  onHover?: (point: XYPosition | null, name?: string, wire?: string) => void,
) {
  const { screenToFlowPosition } = useReactFlow();
  const pointOf = (event: DragEvent) => screenToFlowPosition({ x: event.clientX, y: event.clientY });
  const fromPalette = (event: DragEvent) => event.dataTransfer.types.includes(DRAG_TYPE);
  const wireAt = ({ target }: DragEvent) =>
    (target as Element).closest(".react-flow__edge")?.getAttribute("data-id") ?? undefined;
  return {
    onDragOver: (event: DragEvent) => {
      if (!fromPalette(event)) return;
      event.preventDefault();
      onHover?.(pointOf(event), draggedName(event.dataTransfer.types), wireAt(event));
    },
    onDragLeave: () => onHover?.(null),
    onDrop: (event: DragEvent) => {
      if (!fromPalette(event)) return;
      event.preventDefault();
      onHover?.(null);
      onDrop(event.dataTransfer.getData(DRAG_TYPE), pointOf(event), wireAt(event));
    },
  };
}
