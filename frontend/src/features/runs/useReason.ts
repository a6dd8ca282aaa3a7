import { useTranslation } from "react-i18next";

import type { NodeState } from "@/features/runs/api/previews";
import { useServerText } from "@/i18n/useServerText";

/** Why a node ran and was not taken from the cache, in the reader's language. */
export function useReason(): (state: NodeState) => string {
  const { t } = useTranslation();
  const text = useServerText();
  return ({ causes }) =>
    causes
      .map(({ kind, name, before, after, subject }) => {
        const change = before && after ? t("outcome.change", { before, after }) : "";
        return t(`outcome.causes.${kind}`, { name: text(`components.${subject}.title`, name), change });
      })
      .join(" ");
}
