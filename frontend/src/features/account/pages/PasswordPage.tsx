import { Button, Paper, PasswordInput, Stack, Text } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { Page } from "@/components/Page";
import { useChangePassword } from "@/features/account/api/password";
import { useUser } from "@/features/auth/api/session";
import { NewPassword } from "@/features/auth/components/NewPassword";

export function PasswordPage() {
  const { t } = useTranslation();
  const [changes, setChanges] = useState(0);

  function changed() {
    notifications.show({ color: "teal", message: t("password.changed") });
    setChanges(changes + 1);
  }

  return (
    <Page title={t("nav.password")} description={t("password.description")}>
      <Paper withBorder p="lg" maw={440}>
        {useUser()?.has_password ? (
          <PasswordForm key={changes} onChanged={changed} />
        ) : (
          <Text>{t("password.none")}</Text>
        )}
      </Paper>
    </Page>
  );
}

function PasswordForm({ onChanged }: { onChanged: () => void }) {
  const { t } = useTranslation();
  const [current, setCurrent] = useInputState("");
  const [next, setNext] = useState("");
  const change = useChangePassword();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        change.mutate({ current_password: current, new_password: next }, { onSuccess: onChanged });
      }}
    >
      <Stack>
        <PasswordInput
          required
          withAsterisk={false}
          label={t("password.current")}
          autoComplete="current-password"
          value={current}
          onChange={setCurrent}
        />
        <NewPassword label={t("password.new")} value={next} onChange={setNext} />
        <ErrorNote error={change.error} />
        <Button type="submit" mr="auto" loading={change.isPending}>
          {t("password.change")}
        </Button>
      </Stack>
    </form>
  );
}
