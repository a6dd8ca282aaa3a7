import { Alert, Text } from "@mantine/core";
import { IconDatabaseOff } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { type Node, useNodeFolders } from "@/features/cluster/api/nodes";
import { useFormat } from "@/lib/useFormat";

/** The lasting folders that are tied to a node, and any trouble that it has with the site's volume. */
export function NodeFiles({ node }: { node: Node }) {
  const { t } = useTranslation();
  const format = useFormat();
  const folders = useNodeFolders(node.id);
  return (
    <>
      {node.volume_problem && (
        <Alert role="note" color="orange" icon={<IconDatabaseOff size={18} />} title={t("folders.node.noVolume")}>
          {node.volume_problem} {t("folders.node.noVolumeText")}
        </Alert>
      )}
      {folders && (
        <Text size="xs" c="dimmed">
          {t("folders.node.holds", { ...folders, size: format.bytes(folders.size) })}
        </Text>
      )}
    </>
  );
}
