import { Checkbox, Group, NumberInput, Select, Textarea, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import type { Target } from "@/features/connections/api/connections";
import { USUAL_PORTS } from "@/features/connections/targets";

const TLS_MODES = ["off", "prefer", "require", "verify"] as const;

interface Props {
  target: Target;
  onChange: (target: Target) => void;
  /** The field of the password or the secret key, which stands beside the account's name. */
  secret: ReactNode;
}

export function TargetFields({ target, onChange, secret }: Props) {
  const { t } = useTranslation();

  function text<T extends Target>(of: T, key: keyof T & string) {
    return {
      value: String(of[key]),
      autoComplete: "off",
      spellCheck: false,
      onChange: (event: { target: { value: string } }) => onChange({ ...of, [key]: event.target.value }),
    };
  }

  const certificate = (
    <Textarea
      label={t("connections.certificate")}
      placeholder={t("connections.certificateHint")}
      rows={2}
      {...text(target, "ca_certificate")}
    />
  );
  if (target.kind === "s3") {
    return (
      <>
        <TextInput
          label={t("connections.endpoint")}
          placeholder={t("connections.endpointHint")}
          {...text(target, "endpoint")}
        />
        <Group grow>
          <TextInput label={t("connections.bucket")} {...text(target, "bucket")} />
          <TextInput label={t("connections.region")} {...text(target, "region")} />
        </Group>
        <Group grow>
          <TextInput
            label={t("connections.accessKey")}
            placeholder={t("connections.accessKeyHint")}
            {...text(target, "access_key")}
          />
          {secret}
        </Group>
        {target.endpoint && !target.endpoint.startsWith("http:") && certificate}
        <Checkbox
          label={t("connections.virtualHost")}
          checked={target.virtual_host}
          onChange={(event) => onChange({ ...target, virtual_host: event.target.checked })}
        />
      </>
    );
  }
  return (
    <>
      <Group wrap="nowrap">
        <TextInput flex={1} label={t("connections.host")} {...text(target, "host")} />
        <NumberInput
          w={90}
          label={t("connections.port")}
          placeholder={String(USUAL_PORTS[target.kind])}
          hideControls
          allowDecimal={false}
          allowNegative={false}
          value={target.port ?? ""}
          onChange={(port) => onChange({ ...target, port: port === "" ? null : Number(port) })}
        />
      </Group>
      <Group grow>
        <TextInput label={t("connections.database")} {...text(target, "database")} />
        <Select
          label="TLS"
          allowDeselect={false}
          data={TLS_MODES.map((value) => ({ value, label: t(`connections.tls.${value}`) }))}
          value={target.tls}
          onChange={(tls) => onChange({ ...target, tls: TLS_MODES.find((mode) => mode === tls) ?? target.tls })}
        />
      </Group>
      {target.tls === "verify" && certificate}
      <Group grow>
        <TextInput label={t("connections.username")} {...text(target, "username")} />
        {secret}
      </Group>
    </>
  );
}
