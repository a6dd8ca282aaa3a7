import { Button, Paper, Text } from "@mantine/core";
import { NodeToolbar, Position, useInternalNode, useViewportStore } from "@xyflow/react";

import { ForMembers } from "@/components/ForMembers";
import { LAYER_WIDTH } from "@/features/network/layout";

import classes from "./network.module.css";

const GAP = 12;
const NARROWEST = 150;
const WIDEST = 280;

interface Props {
  layer: string;
  message: string;
  action?: { label: string; onClick: () => void };
}

/** What is wrong with a layer and how to mend it, beside its card on the side that has more room. */
export function MismatchNote({ layer, message, action }: Props) {
  const x = useInternalNode(layer)?.position.x ?? 0;
  const left = useViewportStore(({ transform }) => transform[0] + x * transform[2]);
  const right = useViewportStore(({ width, transform }) => width - LAYER_WIDTH * transform[2]) - left;
  // A chain is centred, and rounding must not decide its side.
  const side = left > right + GAP ? Position.Left : Position.Right;
  const width = Math.min(WIDEST, Math.max(NARROWEST, (side === Position.Left ? left : right) - 2 * GAP));
  return (
    <NodeToolbar nodeId={layer} isVisible position={side} align="end" offset={GAP} className={classes.callout}>
      <Paper role="note" withBorder shadow="sm" p={8} w={width} style={{ borderColor: "var(--mantine-color-red-6)" }}>
        <Text fz={12} lh={1.4} lineClamp={12} style={{ overflowWrap: "anywhere" }}>
          {message}
        </Text>
        {action && (
          <ForMembers>
            <Button size="compact-xs" mt={6} onClick={action.onClick}>
              {action.label}
            </Button>
          </ForMembers>
        )}
      </Paper>
    </NodeToolbar>
  );
}
