import { Select, type SelectProps } from "@mantine/core";
import { useDebouncedValue, useDisclosure } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { useSecrets, VARIABLE_NAME } from "@/features/secrets/api/secrets";
import { SecretDialog } from "@/features/secrets/components/SecretDialog";
import { useProjectId } from "@/lib/route";

interface Props extends Pick<SelectProps, "label" | "aria-label" | "placeholder" | "clearable" | "flex"> {
  value: string | null;
  onChange: (name: string | null) => void;
}

// No secret's name has a space.
const NEW = "a new one";

/** Picks one of the project's secrets by name, or makes one without leaving the form. */
export function SecretSelect({ value, onChange, ...field }: Props) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed !== value && VARIABLE_NAME.test(typed) ? typed : "", 200);
  const secrets = useSecrets(useProjectId(), { search, limit: 200 });
  const [adding, { open, close }] = useDisclosure();
  const names = new Set([...(secrets.data?.items ?? []).map(({ name }) => name), ...(value ? [value] : [])]);
  return (
    <>
      <Select
        placeholder={t("secrets.choose")}
        {...field}
        searchable
        allowDeselect={false}
        clearButtonProps={{ "aria-label": t("secrets.clear") }}
        nothingFoundMessage={t("list.noMatch")}
        error={secrets.error?.message}
        data={[...[...names].map((name) => ({ value: name, label: name })), { value: NEW, label: t("secrets.newOne") }]}
        value={value}
        onSearchChange={setTyped}
        onChange={(name) => (name === NEW ? open() : onChange(name))}
      />
      {adding && (
        // React passes a dialog's submit event up to the form that the field is in.
        <div hidden onSubmit={(event) => event.stopPropagation()}>
          <SecretDialog onSaved={onChange} onClose={close} />
        </div>
      )}
    </>
  );
}
