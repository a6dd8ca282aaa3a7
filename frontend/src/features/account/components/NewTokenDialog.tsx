import { Text, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { FormDialog } from "@/components/FormDialog";
import { useCreateToken } from "@/features/account/api/tokens";
import { LifetimeSelect } from "@/features/auth/components/Lifetime";

interface Props {
  onCreated: (token: Schemas["NewTokenOut"]) => void;
  onClose: () => void;
}

export function NewTokenDialog({ onCreated, onClose }: Props) {
  const { t } = useTranslation();
  const [name, setName] = useInputState("");
  const [days, setDays] = useState(90);
  const create = useCreateToken();
  return (
    <FormDialog
      title={t("tokens.new")}
      submit={t("common.create")}
      request={create}
      incomplete={!name.trim()}
      onClose={onClose}
      onSubmit={() =>
        create.mutate({ name, expires_in_days: days || null }, { onSuccess: (token) => (onCreated(token), onClose()) })
      }
    >
      <Text c="dimmed">{t("tokens.newText")}</Text>
      <TextInput data-autofocus maxLength={100} label={t("common.name")} value={name} onChange={setName} />
      <LifetimeSelect choices={[7, 30, 90, 365, 0]} value={days} onChange={setDays} />
    </FormDialog>
  );
}
