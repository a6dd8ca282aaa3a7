import { Button, Group } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { confirm } from "@/components/confirm";
import { type Node, useMaintenance, useRemoveNode } from "@/features/cluster/api/nodes";
import { useFolderWords } from "@/features/cluster/useFolderWords";

/** Cordons a node, drains it, gives it work again, or removes one that is offline. */
export function Maintenance({ node }: { node: Node }) {
  const { t } = useTranslation();
  const { mutate, isPending } = useMaintenance(node.id);
  const removal = useRemoveNode(node.id);
  const folders = useFolderWords(node.id, !node.online);
  const abandoned = folders ? ` ${t("folders.node.abandon", folders)}` : "";
  const toggle = node.cordoned ? "uncordon" : "cordon";
  const drain = () =>
    confirm({
      title: t("nodes.drainQuestion", { name: node.name }),
      text: node.workloads > 0 ? t("nodes.drainText", { count: node.workloads }) : t("nodes.drainNothing"),
      action: t("nodes.drain"),
      onConfirm: () => mutate("drain"),
    });
  const remove = () =>
    confirm({
      title: t("nodes.removeQuestion", { name: node.name }),
      text: t("nodes.removeText") + abandoned,
      action: t("nodes.remove"),
      onConfirm: () => removal.mutate(folders !== null),
    });
  const button = { variant: "default", size: "compact-sm", fz: "xs", disabled: isPending || removal.isPending };
  return (
    <Group gap={6} wrap="nowrap" justify="flex-end">
      <Button {...button} title={t(`nodes.${toggle}Text`)} onClick={() => mutate(toggle)}>
        {t(`nodes.${toggle}`)}
      </Button>
      {!node.online && (
        <Button {...button} onClick={remove}>
          {t("nodes.remove")}
        </Button>
      )}
      {node.online && !node.draining && (
        <Button {...button} onClick={drain}>
          {t("nodes.drain")}
        </Button>
      )}
    </Group>
  );
}
