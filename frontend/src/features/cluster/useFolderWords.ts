import { useTranslation } from "react-i18next";

import { useFormat } from "@/lib/useFormat";

import { useNodeFolders } from "./api/nodes";

/** The lasting folders on a node's own disk, and their size, in words. Null if it has none. */
export function useFolderWords(nodeId: string, enabled = true) {
  const { t, i18n } = useTranslation();
  const format = useFormat();
  const held = useNodeFolders(nodeId, enabled);
  if (!held) return null;
  const kinds = (["homes", "shared"] as const).filter((kind) => held[kind] > 0);
  const counts = kinds.map((kind) => t(`folders.node.${kind}`, { count: held[kind] }));
  return { folders: new Intl.ListFormat(i18n.language).format(counts), size: format.bytes(held.size) };
}
