import { useTranslation } from "react-i18next";

import { Page } from "@/components/Page";
import { AuditLog } from "@/features/audit/components/AuditLog";
import { useOpenTeam } from "@/features/teams/team";

export function AuditPage() {
  const { t } = useTranslation();
  return (
    <Page title={t("nav.audit")} description={t("audit.description")}>
      <AuditLog />
    </Page>
  );
}

export function AuditTab() {
  return <AuditLog teamId={useOpenTeam().id} />;
}
