import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";

/** A personal project's name is the server's choice, not its owner's, so it is translated. */
export function useProjectName() {
  const { t } = useTranslation();
  return (project: Schemas["ProjectOut"] | undefined) =>
    project?.personal ? t("projects.personal") : (project?.name ?? "");
}
