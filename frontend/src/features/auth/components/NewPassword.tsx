import { PasswordInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

interface Props {
  label: string;
  value: string;
  onChange: (password: string) => void;
}

/** A password typed twice. The browser holds the form back while the two differ. */
export function NewPassword({ label, value, onChange }: Props) {
  const { t } = useTranslation();
  const [repeated, setRepeated] = useState("");
  const mismatch = repeated === value ? "" : t("auth.mismatch");
  const shared = { required: true, withAsterisk: false, autoComplete: "new-password" };
  return (
    <>
      <PasswordInput {...shared} label={label} value={value} onChange={(event) => onChange(event.target.value)} />
      <PasswordInput
        {...shared}
        ref={(input) => input?.setCustomValidity(mismatch)}
        label={t("auth.repeatPassword")}
        value={repeated}
        error={!value.startsWith(repeated) && mismatch}
        onChange={(event) => setRepeated(event.target.value)}
      />
    </>
  );
}
