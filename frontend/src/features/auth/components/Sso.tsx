import { Button, Divider } from "@mantine/core";
import { IconShieldLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { useSession } from "@/features/auth/api/session";
import { type Trip, useStartSso } from "@/features/auth/api/sso";

const REASONS = ["failed", "cancelled", "no_team", "name_taken", "deactivated", "connected", "invitation"] as const;

/** Stands above a password form, on a site that has single sign-on. */
export function SsoChoice(trip: Trip) {
  const { t } = useTranslation();
  const name = useSession().data?.sso;
  const start = useStartSso();
  if (!name) return null;
  return (
    <>
      <Button
        variant="default"
        leftSection={<IconShieldLock size={16} />}
        loading={start.isPending}
        onClick={() => start.mutate(trip)}
      >
        {t("sso.continue", { name })}
      </Button>
      <Divider label={t("sso.or")} color="var(--line)" />
    </>
  );
}

/** Why the trip to the provider ended without a login. */
export function SsoProblem() {
  const { t } = useTranslation();
  const code = useSearchParams()[0].get("sso");
  const reason = REASONS.find((known) => known === code);
  return reason ? <ErrorNote error={{ message: t(`sso.problems.${reason}`) }} /> : null;
}
