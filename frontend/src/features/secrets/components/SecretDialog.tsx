import { Checkbox, PasswordInput, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "@/components/FormDialog";
import { type StoredSecret, useSecrets, useSetSecret, VARIABLE_NAME } from "@/features/secrets/api/secrets";
import { useProjectId } from "@/lib/route";

interface Props {
  /** The one whose value is replaced. */
  secret?: StoredSecret;
  onSaved?: (name: string) => void;
  onClose: () => void;
}

export function SecretDialog({ secret, onSaved, onClose }: Props) {
  const { t } = useTranslation();
  const project = useProjectId();
  const save = useSetSecret(project);
  const [name, setName] = useState(secret?.name ?? "");
  const [description, setDescription] = useState(secret?.description ?? "");
  const [value, setValue] = useState("");
  const [multiline, setMultiline] = useState(false);
  const others = useSecrets(project, { limit: 200 }).data?.items ?? [];
  const taken = !secret && save.isIdle && others.some((each) => each.name === name);
  const valid = VARIABLE_NAME.test(name);
  const valueField = { label: t("secrets.value"), description: t("secrets.valueText"), value, spellCheck: false };

  function submit() {
    const onSuccess = () => {
      onSaved?.(name);
      onClose();
    };
    save.mutate({ name, value, description }, { onSuccess });
  }

  return (
    <FormDialog
      title={secret ? t("secrets.replaceTitle", { name }) : t("secrets.new")}
      submit={t("secrets.save")}
      request={save}
      incomplete={!valid || !value || taken}
      onClose={onClose}
      onSubmit={submit}
    >
      {!secret && (
        <TextInput
          data-autofocus
          label={t("common.name")}
          placeholder="HF_TOKEN"
          maxLength={100}
          autoComplete="off"
          spellCheck={false}
          error={taken ? t("secrets.taken") : name && !valid && t("secrets.badName")}
          value={name}
          onChange={({ target }) => setName(target.value.trim())}
        />
      )}
      {multiline ? (
        <Textarea {...valueField} rows={6} ff="monospace" onChange={({ target }) => setValue(target.value)} />
      ) : (
        <PasswordInput
          {...valueField}
          data-autofocus={secret ? true : undefined}
          autoComplete="new-password"
          onChange={({ target }) => setValue(target.value)}
          // A field of one line would drop a key's line breaks without a word.
          onPaste={(event) => {
            const pasted = event.clipboardData.getData("text");
            if (!pasted.trim().includes("\n")) return;
            event.preventDefault();
            setValue(pasted);
            setMultiline(true);
          }}
        />
      )}
      <Checkbox
        mt={-6}
        label={t("secrets.multiline")}
        checked={multiline}
        onChange={({ target }) => setMultiline(target.checked)}
      />
      <TextInput
        label={t("secrets.purpose")}
        maxLength={300}
        value={description}
        onChange={({ target }) => setDescription(target.value)}
      />
    </FormDialog>
  );
}
