import { Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { FormDialog } from "./FormDialog";

const LONGEST_NAME = 100;

interface Props {
  title: string;
  text?: string;
  submit: string;
  initial?: string;
  request: { isPending: boolean; error: Error | null };
  onSubmit: (name: string) => void;
  onClose: () => void;
}

/** Asks for nothing but a name. */
export function NameDialog({ text, initial = "", onSubmit, ...dialog }: Props) {
  const { t } = useTranslation();
  const [name, setName] = useState(initial);
  return (
    <FormDialog {...dialog} incomplete={!name.trim()} onSubmit={() => onSubmit(name.trim())}>
      {text && <Text c="dimmed">{text}</Text>}
      <TextInput
        data-autofocus
        maxLength={LONGEST_NAME}
        label={t("common.name")}
        value={name}
        onChange={(e) => setName(e.target.value)}
      />
    </FormDialog>
  );
}
