import { Alert } from "@mantine/core";
import { IconShieldExclamation, IconShieldOff, IconWorldOff } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { useOrigins } from "@/features/notebooks/api/entry";
import { useOffer } from "@/features/workloads/api/hardware";

/** Why notebooks cannot be used on this site, and what it cannot keep apart. It shows nothing if all is well. */
export function Obstacles() {
  const { t } = useTranslation();
  const offer = useOffer().data;
  const origins = useOrigins().data;
  return (
    <>
      {offer && !offer.sandboxed && (
        <Alert
          color="yellow"
          icon={<IconShieldOff />}
          title={t(offer.can_run_code ? "notebooks.site.unsandboxed" : "notebooks.site.cannotRun")}
        >
          {offer.sandbox_problem} {t("jobs.unsandboxedText")}
        </Alert>
      )}
      {origins?.mode === "none" && (
        <Alert color="red" icon={<IconWorldOff />} title={t("notebooks.site.noOrigin")}>
          {origins.message}
        </Alert>
      )}
      {origins?.warning && (
        <Alert
          role="note"
          color="yellow"
          icon={<IconShieldExclamation />}
          title={t(`notebooks.site.warnings.${origins.warning}`)}
        >
          {origins.message}
        </Alert>
      )}
    </>
  );
}
