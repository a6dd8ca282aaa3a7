import { Badge } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { StateBadge } from "@/components/StateBadge";
import type { Node } from "@/features/cluster/api/nodes";

/** Whether a node answers and takes work. With `quiet`, one that does both shows nothing. */
export function NodeState({ node, quiet }: { node: Node; quiet?: boolean }) {
  const { t } = useTranslation();
  const maintenance = !node.draining ? "cordoned" : node.workloads > 0 ? "draining" : "drained";
  return (
    <>
      {!(quiet && node.online) && <StateBadge state={node.online ? "online" : "offline"} />}
      {node.cordoned && (
        <Badge color="orange" flex="none" miw="max-content">
          {t(`nodes.${maintenance}`)}
        </Badge>
      )}
    </>
  );
}
