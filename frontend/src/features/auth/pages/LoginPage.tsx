import { Anchor, Button, PasswordInput, Stack } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, Navigate, useLocation } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { useLogIn } from "@/features/auth/api/login";
import { useSession } from "@/features/auth/api/session";
import { AuthCard } from "@/features/auth/components/AuthCard";
import { SetupNotice } from "@/features/auth/components/SetupNotice";
import { SsoChoice, SsoProblem } from "@/features/auth/components/Sso";
import { UsernameInput } from "@/features/auth/components/UsernameInput";
import { paths } from "@/lib/paths";

export function LoginPage() {
  const { t } = useTranslation();
  const session = useSession().data;
  const state = useLocation().state as { next?: string } | null;
  const [username, setUsername] = useInputState("");
  const [password, setPassword] = useInputState("");
  const [hasAccount, setHasAccount] = useState(useLocation().search.includes("sso="));
  const logIn = useLogIn();

  if (session?.user) return <Navigate to={state?.next ?? paths.root} replace />;
  // An admin who has only an API token can make accounts before the setup link is used.
  if (session?.setup_required && !hasAccount) {
    return (
      <SetupNotice>
        <Button variant="subtle" fullWidth mt="md" onClick={() => setHasAccount(true)}>
          {t("auth.haveAccount")}
        </Button>
      </SetupNotice>
    );
  }
  return (
    <AuthCard title={t("auth.logIn")} text={t("auth.logInText")}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          logIn.mutate({ username, password });
        }}
      >
        <Stack>
          <SsoProblem />
          <SsoChoice next={state?.next ?? paths.root} />
          <UsernameInput autoFocus value={username} onChange={setUsername} />
          <PasswordInput
            required
            withAsterisk={false}
            label={t("auth.password")}
            autoComplete="current-password"
            value={password}
            onChange={setPassword}
          />
          <ErrorNote error={logIn.error} />
          <Button type="submit" mt={4} loading={logIn.isPending}>
            {t("auth.logIn")}
          </Button>
          <Anchor component={Link} to={paths.forgotten} fz="xs" ta="center">
            {t("auth.forgotten")}
          </Anchor>
        </Stack>
      </form>
    </AuthCard>
  );
}
