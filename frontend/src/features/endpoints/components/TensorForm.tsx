import { Stack, Textarea } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { useInfer } from "@/features/endpoints/api/calls";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { type Fault, type Spec, type Tensor, toInputs, usualShape } from "@/features/endpoints/tensors";

import { AskForm } from "./AskForm";
import { Outputs } from "./Outputs";

export interface TensorField {
  spec: Spec;
  text: string;
  read: Tensor | Fault;
}

interface Props {
  endpoint: Endpoint;
  fields: TensorField[];
  onType: (name: string, text: string) => void;
}

export function TensorForm({ endpoint, fields, onType }: Props) {
  const { t } = useTranslation();
  const infer = useInfer(endpoint.id);
  const [stale, setStale] = useState(false);
  const tensors = fields.flatMap(({ read }) => (typeof read === "string" ? [] : [read]));
  return (
    <AskForm
      endpoint={endpoint}
      request={infer}
      incomplete={tensors.length < fields.length}
      answer={infer.data && <Outputs classes={endpoint.manifest.classes} outputs={infer.data.outputs} stale={stale} />}
      onSubmit={() => {
        setStale(false);
        infer.mutate(toInputs(tensors));
      }}
    >
      <Stack gap="xs" mah={340} style={{ overflowY: "auto" }}>
        {fields.map(({ spec, text, read }) => (
          <Textarea
            key={spec.name}
            label={spec.name}
            labelProps={{ style: { overflowWrap: "anywhere" } }}
            description={`${spec.dtype} [${spec.shape.join(", ")}]`}
            placeholder={t("calls.zeros", { shape: `[${usualShape(spec).join(", ")}]` })}
            error={typeof read === "string" && t(`calls.faults.${read}`)}
            rows={fields.length > 2 ? 1 : 4}
            resize="vertical"
            spellCheck={false}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 12 } }}
            value={text}
            onChange={({ target }) => {
              setStale(true);
              onType(spec.name, target.value);
            }}
          />
        ))}
      </Stack>
    </AskForm>
  );
}
