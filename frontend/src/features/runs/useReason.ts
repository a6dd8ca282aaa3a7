import { useTranslation } from "react-i18next";

import type { NodeState } from "@/features/runs/api/previews";

/** Why a node ran and was not taken from the cache, in the reader's language. */
export function useReason(): (state: NodeState) => string {
  const { t } = useTranslation();
  return ({ causes }) =>
    causes
      .map(({ kind, name, before, after }) => {
        const change = before && after ? t("outcome.change", { before, after }) : "";
        return t(`outcome.causes.${kind}`, { name, change });
      })
      .join(" ");
}
