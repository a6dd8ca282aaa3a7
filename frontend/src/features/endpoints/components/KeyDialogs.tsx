import { NumberInput, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { FormDialog } from "@/components/FormDialog";
import { useCreateKey, useLimitKey } from "@/features/endpoints/api/keys";

interface Props {
  endpointId: string;
  onClose: () => void;
}

type Rate = number | string;

const toLimit = (rate: Rate) => (rate === "" ? null : Number(rate));

export function NewKeyDialog({ endpointId, onCreated, onClose }: Props & { onCreated: (secret: string) => void }) {
  const { t } = useTranslation();
  const create = useCreateKey(endpointId);
  const [name, setName] = useState("");
  const [rate, setRate] = useState<Rate>("");

  function finish({ secret }: { secret: string }) {
    onCreated(secret);
    onClose();
  }

  return (
    <FormDialog
      title={t("keys.new")}
      submit={t("common.create")}
      request={create}
      incomplete={!name.trim()}
      onClose={onClose}
      onSubmit={() => create.mutate({ name: name.trim(), rate_limit: toLimit(rate) }, { onSuccess: finish })}
    >
      <Text c="dimmed">{t("keys.newText")}</Text>
      <TextInput
        data-autofocus
        maxLength={100}
        label={t("common.name")}
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <RateInput rate={rate} onChange={setRate} />
    </FormDialog>
  );
}

export function LimitDialog({ endpointId, of, onClose }: Props & { of: Schemas["KeyOut"] }) {
  const { t } = useTranslation();
  const limit = useLimitKey(endpointId, of.id);
  const [rate, setRate] = useState<Rate>(of.rate_limit ?? "");
  return (
    <FormDialog
      title={t("keyLimits.title", { name: of.name })}
      submit={t("endpointSettings.save")}
      request={limit}
      onClose={onClose}
      onSubmit={() => limit.mutate(toLimit(rate), { onSuccess: onClose })}
    >
      <RateInput rate={rate} onChange={setRate} />
    </FormDialog>
  );
}

function RateInput({ rate, onChange }: { rate: Rate; onChange: (rate: Rate) => void }) {
  const { t } = useTranslation();
  return (
    <NumberInput
      label={t("keyLimits.label")}
      description={t("keyLimits.hint")}
      placeholder={t("hardware.noLimit")}
      min={0.01}
      allowNegative={false}
      decimalScale={2}
      value={rate}
      onChange={onChange}
    />
  );
}
