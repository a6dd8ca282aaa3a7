import { Button, Stack } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Navigate } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { useSetUp } from "@/features/auth/api/login";
import { useSession } from "@/features/auth/api/session";
import { AuthCard } from "@/features/auth/components/AuthCard";
import { NewPassword } from "@/features/auth/components/NewPassword";
import { SetupNotice } from "@/features/auth/components/SetupNotice";
import { UsernameInput } from "@/features/auth/components/UsernameInput";
import { useLinkToken } from "@/features/auth/linkToken";
import { paths } from "@/lib/paths";

export function SetupPage() {
  const { t } = useTranslation();
  const session = useSession().data;
  const token = useLinkToken();
  const [username, setUsername] = useInputState("");
  const [password, setPassword] = useState("");
  const setUp = useSetUp();

  if (!session?.setup_required) return <Navigate to={paths.root} replace />;
  if (!token) return <SetupNotice />;
  return (
    <AuthCard title={t("auth.welcome")} text={t("auth.welcomeText")}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          setUp.mutate({ token, username, password });
        }}
      >
        <Stack>
          <UsernameInput autoFocus value={username} onChange={setUsername} />
          <NewPassword label={t("auth.password")} value={password} onChange={setPassword} />
          <ErrorNote error={setUp.error} />
          <Button type="submit" mt={4} loading={setUp.isPending}>
            {t("auth.createAdmin")}
          </Button>
        </Stack>
      </form>
    </AuthCard>
  );
}
