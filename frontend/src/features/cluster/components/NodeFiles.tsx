import { Alert, Text } from "@mantine/core";
import { IconDatabaseOff } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Node } from "@/features/cluster/api/nodes";
import { useFolderWords } from "@/features/cluster/useFolderWords";

/** The lasting folders that are tied to a node, and any trouble that it has with the site's volume. */
export function NodeFiles({ node }: { node: Node }) {
  const { t } = useTranslation();
  const folders = useFolderWords(node.id);
  return (
    <>
      {node.volume_problem && (
        <Alert role="note" color="orange" icon={<IconDatabaseOff size={18} />} title={t("folders.node.noVolume")}>
          {node.volume_problem} {t("folders.node.noVolumeText")}
        </Alert>
      )}
      {folders && (
        <Text size="xs" c="dimmed">
          {t("folders.node.holds", folders)}
        </Text>
      )}
    </>
  );
}
