import { Button, Group, PasswordInput, Stack, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { FormDialog } from "@/components/FormDialog";
import { type GitCredential, useSetGitAuthor, useSetGitCredential } from "@/features/notebooks/api/git";
import { AS_CODE } from "@/lib/fields";

export function AuthorForm({ author }: { author: Schemas["GitAuthorOut"] }) {
  const { t } = useTranslation();
  const [name, setName] = useInputState(author.name);
  const [email, setEmail] = useInputState(author.email);
  const save = useSetGitAuthor();

  function saved(stored: Schemas["GitAuthorOut"]) {
    setName(stored.name);
    setEmail(stored.email);
    notifications.show({ color: "teal", message: t("git.saved") });
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate({ name, email }, { onSuccess: saved });
      }}
    >
      <Stack gap="sm">
        <Group gap="sm" align="flex-end">
          <TextInput
            w={280}
            label={t("git.name")}
            autoComplete="name"
            maxLength={100}
            value={name}
            onChange={setName}
          />
          <TextInput w={280} label={t("auth.email")} autoComplete="email" value={email} onChange={setEmail} />
          <Button
            type="submit"
            variant="default"
            disabled={name === author.name && email === author.email}
            loading={save.isPending}
          >
            {t("notebooks.save")}
          </Button>
        </Group>
        <ErrorNote error={save.error} />
      </Stack>
    </form>
  );
}

/** Adds the credentials for a host, or replaces `credential`. */
export function CredentialDialog({ credential, onClose }: { credential?: GitCredential; onClose: () => void }) {
  const { t } = useTranslation();
  const [host, setHost] = useInputState(credential?.host ?? "");
  const [username, setUsername] = useInputState(credential?.username ?? "");
  const [token, setToken] = useInputState("");
  const save = useSetGitCredential();
  return (
    <FormDialog
      title={credential ? t("git.replaceTitle", { host }) : t("git.add")}
      submit={t("notebooks.save")}
      request={save}
      incomplete={!host.trim() || !username.trim() || !token.trim()}
      onSubmit={() => save.mutate({ host, username, token }, { onSuccess: onClose })}
      onClose={onClose}
    >
      {!credential && (
        <TextInput
          {...AS_CODE}
          data-autofocus
          label={t("git.host")}
          description={t("git.hostText")}
          placeholder="git.example.com"
          value={host}
          onChange={setHost}
        />
      )}
      <TextInput
        label={t("git.username")}
        autoComplete="off"
        spellCheck={false}
        value={username}
        onChange={setUsername}
      />
      <PasswordInput
        data-autofocus={credential ? true : undefined}
        label={t("git.token")}
        description={t("git.tokenText")}
        autoComplete="new-password"
        value={token}
        onChange={setToken}
      />
    </FormDialog>
  );
}
