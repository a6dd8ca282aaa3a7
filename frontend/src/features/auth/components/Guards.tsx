import { Box } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Navigate, Outlet, useLocation } from "react-router";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { useSession, useUser } from "@/features/auth/api/session";
import { paths } from "@/lib/paths";

/** Holds every page back until it is known who is asking, and the CSRF cookie is set. */
export function AwaitSession() {
  return (
    <Loaded query={useSession()} page>
      {() => <Outlet />}
    </Loaded>
  );
}

export function RequireUser() {
  const { pathname, search } = useLocation();
  return useUser() ? <Outlet /> : <Navigate to={paths.login} replace state={{ next: pathname + search }} />;
}

export function RequireAdmin() {
  const { t } = useTranslation();
  if (useUser()?.is_admin) return <Outlet />;
  return (
    <Box pt={80}>
      <Empty icon={IconLock} color="gray" title={t("auth.adminsOnly")} text={t("auth.adminsOnlyText")} />
    </Box>
  );
}
