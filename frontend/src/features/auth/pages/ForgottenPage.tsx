import { Button, Stack, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { useRequestReset } from "@/features/auth/api/resets";
import { useSession } from "@/features/auth/api/session";
import { AuthCard } from "@/features/auth/components/AuthCard";
import { paths } from "@/lib/paths";

export function ForgottenPage() {
  const { t } = useTranslation();
  const mails = useSession().data?.sends_mail;
  const [login, setLogin] = useInputState("");
  const request = useRequestReset();
  const stage = request.isSuccess ? "sent" : mails ? "ask" : "noMail";
  return (
    <AuthCard title={t("reset.title")} text={t(`reset.${stage}`)}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          request.mutate(login);
        }}
      >
        <Stack>
          {stage === "ask" && (
            <>
              <TextInput
                required
                autoFocus
                withAsterisk={false}
                label={t("reset.login")}
                autoComplete="username"
                autoCapitalize="none"
                value={login}
                onChange={setLogin}
              />
              <ErrorNote error={request.error} />
              <Button type="submit" loading={request.isPending}>
                {t("reset.send")}
              </Button>
            </>
          )}
          <Button component={Link} to={paths.login} variant={stage === "ask" ? "subtle" : "default"}>
            {t("auth.toLogin")}
          </Button>
        </Stack>
      </form>
    </AuthCard>
  );
}
