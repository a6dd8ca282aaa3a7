import { Button, PasswordInput, Stack, Text } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { ErrorNote } from "@/components/ErrorNote";
import { Page } from "@/components/Page";
import { Section } from "@/components/Section";
import { useUpdateProfile } from "@/features/account/api/profile";
import { useSession } from "@/features/auth/api/session";
import { useDisconnectSso, useStartSso } from "@/features/auth/api/sso";
import { EmailInput } from "@/features/auth/components/EmailInput";
import { SsoProblem } from "@/features/auth/components/Sso";
import { paths } from "@/lib/paths";

type User = Schemas["UserOut"];

export function ProfilePage() {
  const { t } = useTranslation();
  const { user, sso, sends_mail } = useSession().data ?? {};
  if (!user) return null;
  return (
    <Page title={t("account.title")} description={t("account.description", { name: user.username })}>
      <Stack maw={520}>
        <SsoProblem />
        <Section title={t("auth.email")} description={t(sends_mail ? "account.emailText" : "account.noMailText")}>
          <EmailForm user={user} />
        </Section>
        {sso && <SsoSection user={user} name={sso} />}
      </Stack>
    </Page>
  );
}

function EmailForm({ user }: { user: User }) {
  const { t } = useTranslation();
  const [email, setEmail] = useInputState(user.email);
  const [password, setPassword] = useInputState("");
  const update = useUpdateProfile();
  const changed = email !== user.email;

  function saved() {
    setPassword("");
    notifications.show({ color: "teal", message: t("account.saved") });
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        update.mutate({ email, password: password || null }, { onSuccess: saved });
      }}
    >
      <Stack>
        <EmailInput label={null} aria-label={t("auth.email")} autoComplete="email" value={email} onChange={setEmail} />
        {changed && user.has_password && (
          <PasswordInput
            required
            withAsterisk={false}
            label={t("password.current")}
            autoComplete="current-password"
            value={password}
            onChange={setPassword}
          />
        )}
        <ErrorNote error={update.error} />
        <Button type="submit" mr="auto" disabled={!changed} loading={update.isPending}>
          {t("account.save")}
        </Button>
      </Stack>
    </form>
  );
}

function SsoSection({ user, name }: { user: User; name: string }) {
  const { t } = useTranslation();
  const start = useStartSso();
  const disconnect = useDisconnectSso();
  const askToDisconnect = () =>
    confirm({
      title: t("sso.disconnectQuestion", { name }),
      text: t("sso.disconnectText"),
      action: t("sso.disconnect"),
      onConfirm: () => disconnect.mutate(),
    });
  return (
    <Section title={t("sso.title")}>
      <Stack align="flex-start">
        <Text>{t(user.has_sso ? "sso.connected" : "sso.notConnected", { name })}</Text>
        {!user.has_sso && (
          <Button loading={start.isPending} onClick={() => start.mutate({ connect: true, next: paths.profile })}>
            {t("sso.connect", { name })}
          </Button>
        )}
        {user.has_sso && user.has_password && (
          <Button variant="default" loading={disconnect.isPending} onClick={askToDisconnect}>
            {t("sso.disconnect")}
          </Button>
        )}
      </Stack>
    </Section>
  );
}
