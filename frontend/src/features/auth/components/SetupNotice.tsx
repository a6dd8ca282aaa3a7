import { Code } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { AuthCard } from "./AuthCard";

export function SetupNotice({ children }: { children?: ReactNode }) {
  const { t } = useTranslation();
  return (
    <AuthCard title={t("auth.setupNeeded")} text={t("auth.setupNeededText")}>
      <Code block>{`${location.origin}/setup#token=…`}</Code>
      {children}
    </AuthCard>
  );
}
