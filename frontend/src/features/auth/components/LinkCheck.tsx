import { Button } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { isRefusal } from "@/api/errors";
import { Loaded } from "@/components/Loaded";
import { paths } from "@/lib/paths";

import { AuthCard } from "./AuthCard";

/** Says that a link is dead before anyone fills in its form. */
export function LinkCheck<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  const { t } = useTranslation();
  if (query.error && isRefusal(query.error)) {
    return (
      <AuthCard title={t("auth.deadLink")} text={query.error.message}>
        <Button component={Link} to={paths.login} variant="default" fullWidth>
          {t("auth.toLogin")}
        </Button>
      </AuthCard>
    );
  }
  return (
    <Loaded query={query} page>
      {children}
    </Loaded>
  );
}
