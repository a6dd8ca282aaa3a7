import { Button, Stack } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { useResetLink, useResetPassword } from "@/features/auth/api/resets";
import { AuthCard } from "@/features/auth/components/AuthCard";
import { LinkCheck } from "@/features/auth/components/LinkCheck";
import { NewPassword } from "@/features/auth/components/NewPassword";
import { useLinkToken } from "@/features/auth/linkToken";

export function ResetPage() {
  const { t } = useTranslation();
  const token = useLinkToken();
  const [password, setPassword] = useState("");
  const reset = useResetPassword();
  return (
    <LinkCheck query={useResetLink(token)}>
      {({ username }) => (
        <AuthCard title={t("reset.choose")} text={t("reset.chooseText", { name: username })}>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              reset.mutate({ token, password });
            }}
          >
            <input hidden readOnly autoComplete="username" value={username} />
            <Stack>
              <NewPassword label={t("password.new")} value={password} onChange={setPassword} />
              <ErrorNote error={reset.error} />
              <Button type="submit" mt={4} loading={reset.isPending || reset.isSuccess}>
                {t("reset.submit")}
              </Button>
            </Stack>
          </form>
        </AuthCard>
      )}
    </LinkCheck>
  );
}
