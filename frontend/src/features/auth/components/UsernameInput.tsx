import { TextInput, type TextInputProps } from "@mantine/core";
import { useTranslation } from "react-i18next";

export function UsernameInput(props: TextInputProps) {
  const { t } = useTranslation();
  return (
    <TextInput
      required
      withAsterisk={false}
      label={t("auth.username")}
      autoComplete="username"
      autoCapitalize="none"
      spellCheck={false}
      {...props}
    />
  );
}
