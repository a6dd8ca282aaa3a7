import { Box, Text } from "@mantine/core";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Card, type Look } from "@/components/flow/Card";
import { ProblemMark } from "@/components/flow/ProblemMark";
import { LAYER_WIDTH } from "@/features/network/layout";
import { flopsText } from "@/features/network/wording";

import classes from "./network.module.css";

export type LayerFlowNode = Node<
  {
    look: Look;
    title: string;
    subtitle: string;
    /** What messages call it. */
    name?: string;
    cost?: Schemas["LayerShape"];
    problems: string[];
    fixed: boolean;
    stacked?: boolean;
    aimed: boolean;
    idle: boolean;
    takes: boolean;
    gives: boolean;
  },
  "layer"
>;

function LayerCard({ data, isConnectable }: NodeProps<LayerFlowNode>) {
  const { t } = useTranslation();
  const { look, title, subtitle, fixed, name, cost, problems } = data;
  const tone = problems.length ? "fault" : data.idle ? "idle" : undefined;
  const port = { className: classes.port, isConnectable };
  return (
    <div className={classes.layer} data-stacked={data.stacked || undefined} data-aimed={data.aimed || undefined}>
      <Card {...{ look, title, subtitle, fixed, tone }} width={LAYER_WIDTH}>
        <ProblemMark messages={problems} />
        <Box ta="right" flex="none" fz={11} lh={1.45}>
          {cost && cost.parameters > 0 && <Text inherit>{t("network.params", { count: cost.parameters })}</Text>}
          {cost && cost.flops > 0 && (
            <Text inherit c="dimmed">
              {flopsText(cost.flops)}
            </Text>
          )}
        </Box>
        {name && <span className={classes.name}>{name}</span>}
        {data.takes && <Handle type="target" position={Position.Top} {...port} />}
        {data.gives && <Handle type="source" position={Position.Bottom} {...port} />}
      </Card>
    </div>
  );
}

export const NODE_TYPES = { layer: LayerCard };
