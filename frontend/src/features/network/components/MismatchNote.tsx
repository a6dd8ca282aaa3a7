import { Button, Paper, Text } from "@mantine/core";
import { NodeToolbar, Position } from "@xyflow/react";

import { ForMembers } from "@/components/ForMembers";

import classes from "./network.module.css";

interface Props {
  layer: string;
  message: string;
  action?: { label: string; onClick: () => void };
}

/** What is wrong with a layer and how to mend it, beside its card. */
export function MismatchNote({ layer, message, action }: Props) {
  return (
    <NodeToolbar nodeId={layer} isVisible position={Position.Right} align="end" offset={12} className={classes.callout}>
      <Paper role="note" withBorder shadow="sm" p={8} w={210} style={{ borderColor: "var(--mantine-color-red-6)" }}>
        <Text fz={12} lh={1.4} lineClamp={9} style={{ overflowWrap: "anywhere" }}>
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
