import { Button, Stack, Text } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, useLocation, useNavigate } from "react-router";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { useUser } from "@/features/auth/api/session";
import { AuthCard } from "@/features/auth/components/AuthCard";
import { EmailInput } from "@/features/auth/components/EmailInput";
import { LinkCheck } from "@/features/auth/components/LinkCheck";
import { NewPassword } from "@/features/auth/components/NewPassword";
import { SsoChoice } from "@/features/auth/components/Sso";
import { UsernameInput } from "@/features/auth/components/UsernameInput";
import { useLinkToken } from "@/features/auth/linkToken";
import { useAcceptInvitation, useInvitationLink, useSignUp } from "@/features/teams/api/invitations";
import { paths } from "@/lib/paths";

export function JoinPage() {
  const { t } = useTranslation();
  const token = useLinkToken();
  const user = useUser();
  return (
    <LinkCheck query={useInvitationLink(token)}>
      {(invitation) => (
        <AuthCard
          title={t("join.title", { name: invitation.team_name })}
          text={t(`join.as.${invitation.role}`, { name: invitation.invited_by })}
        >
          {user ? <Accept token={token} name={user.username} /> : <SignUp token={token} invitation={invitation} />}
        </AuthCard>
      )}
    </LinkCheck>
  );
}

function Accept({ token, name }: { token: string; name: string }) {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const accept = useAcceptInvitation();
  return (
    <Stack>
      <Text>{t("account.description", { name })}</Text>
      <ErrorNote error={accept.error} />
      <Button
        loading={accept.isPending}
        onClick={() =>
          accept.mutate(token, { onSuccess: ({ id }) => void navigate(paths.team(id), { replace: true }) })
        }
      >
        {t("join.accept")}
      </Button>
      <Button component={Link} to={paths.root} variant="subtle">
        {t("join.later")}
      </Button>
    </Stack>
  );
}

function SignUp({ token, invitation }: { token: string; invitation: Schemas["InvitationOut"] }) {
  const { t } = useTranslation();
  const { pathname, hash } = useLocation();
  const [username, setUsername] = useInputState("");
  const [email, setEmail] = useInputState(invitation.email);
  const [password, setPassword] = useState("");
  const signUp = useSignUp();
  const next = paths.team(invitation.team_id);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        signUp.mutate({ token, username, email, password }, { onSuccess: () => location.replace(next) });
      }}
    >
      <Stack>
        <SsoChoice invitation={token} next={next} />
        <UsernameInput autoFocus value={username} onChange={setUsername} />
        <EmailInput autoComplete="email" value={email} onChange={setEmail} />
        <NewPassword label={t("auth.password")} value={password} onChange={setPassword} />
        <ErrorNote error={signUp.error} />
        <Button type="submit" mt={4} loading={signUp.isPending || signUp.isSuccess}>
          {t("join.signUp")}
        </Button>
        <Button component={Link} to={paths.login} state={{ next: pathname + hash }} variant="subtle">
          {t("auth.haveAccount")}
        </Button>
      </Stack>
    </form>
  );
}
