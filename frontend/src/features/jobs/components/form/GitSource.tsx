import { Button, Group, Stack, TextInput } from "@mantine/core";
import { type KeyboardEvent, useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { type Snapshot, useFetchCode } from "@/features/jobs/api/snapshots";
import { SecretSelect } from "@/features/secrets/components/SecretSelect";
import { AS_CODE } from "@/lib/fields";
import { useProjectId } from "@/lib/route";

interface Props {
  /** The fields start from its repository. */
  like: Snapshot | null | undefined;
  fetching: boolean;
  onSnapshot: (id: string | null) => void;
}

export function GitSource({ like, fetching, onSnapshot }: Props) {
  const { t } = useTranslation();
  const checkout = useFetchCode(useProjectId());
  const [asked, setAsked] = useState({
    repository: like?.checkout_id ? like.repository : "",
    ref: like?.checkout_id ? like.ref : "",
    secret: like?.secret || null,
  });

  /** What was fetched no longer matches the fields, and must not be submitted in their name. */
  function change(changes: Partial<typeof asked>) {
    setAsked({ ...asked, ...changes });
    checkout.reset();
    onSnapshot(null);
  }

  const start = () => checkout.mutate(asked, { onSuccess: ({ id }) => onSnapshot(id) });

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (asked.repository.trim()) start();
  }

  return (
    <Stack gap="sm">
      <TextInput
        {...AS_CODE}
        label={t("jobs.code.repository")}
        placeholder="https://git.example.com/team/trainer.git"
        value={asked.repository}
        onKeyDown={onKeyDown}
        onChange={({ target }) => change({ repository: target.value })}
      />
      <Group gap="sm" align="flex-end" wrap="nowrap">
        <TextInput
          flex={1}
          spellCheck={false}
          label={t("jobs.code.ref")}
          placeholder={t("jobs.code.mainBranch")}
          value={asked.ref}
          onKeyDown={onKeyDown}
          onChange={({ target }) => change({ ref: target.value })}
        />
        <SecretSelect
          flex={1}
          clearable
          label={t("jobs.code.credentials")}
          placeholder={t("common.none")}
          value={asked.secret}
          onChange={(secret) => change({ secret })}
        />
        <Button
          variant="light"
          disabled={!asked.repository.trim()}
          loading={checkout.isPending || fetching}
          onClick={start}
        >
          {t("jobs.code.fetch")}
        </Button>
      </Group>
      <ErrorNote error={checkout.error} />
    </Stack>
  );
}
