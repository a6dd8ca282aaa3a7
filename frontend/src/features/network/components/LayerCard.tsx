import { Box, Text } from "@mantine/core";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Card, type Look } from "@/components/flow/Card";
import { ProblemMark } from "@/components/flow/ProblemMark";
import { LAYER_WIDTH } from "@/features/network/layout";

export type LayerFlowNode = Node<
  { look: Look; title: string; subtitle: string; fixed: boolean; problems: string[]; shape?: Schemas["LayerShape"] },
  "layer"
>;

const HIDDEN = { opacity: 0 };

function LayerCard({ data: { problems, shape, ...card } }: NodeProps<LayerFlowNode>) {
  const { t } = useTranslation();
  return (
    <Card {...card} width={LAYER_WIDTH} tone={problems.length ? "fault" : undefined}>
      <ProblemMark messages={problems} />
      <Box ta="right" flex="none">
        <Text fz={13} fw={600} lh={1.35} ff="monospace" title={t("network.shape")}>
          {shape ? `[${shape.shape.join(" × ")}]` : "[?]"}
        </Text>
        {Boolean(shape?.parameters) && (
          <Text fz={11.5} c="dimmed" lh={1.35}>
            {t("network.parameters", { count: shape?.parameters })}
          </Text>
        )}
      </Box>
      <Handle type="target" position={Position.Top} isConnectable={false} style={HIDDEN} />
      <Handle type="source" position={Position.Bottom} isConnectable={false} style={HIDDEN} />
    </Card>
  );
}

export const NODE_TYPES = { layer: LayerCard };
