import { TextInput, type TextInputProps } from "@mantine/core";
import { useTranslation } from "react-i18next";

export function EmailInput(props: TextInputProps) {
  const { t } = useTranslation();
  return (
    <TextInput type="email" label={t("auth.email")} placeholder={t("auth.optional")} autoComplete="off" {...props} />
  );
}
