import { Box, SegmentedControl } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { toRow } from "@/features/endpoints/request";
import type { Ask } from "@/features/endpoints/snippets";
import { exampleText, readTensor, suitsATable, usualShape } from "@/features/endpoints/tensors";
import { plainText } from "@/lib/format";

import { FileForm } from "./FileForm";
import type { ChosenImage } from "./ImageInput";
import { Snippets } from "./Snippets";
import { TensorForm } from "./TensorForm";
import { TryForm } from "./TryForm";

/** A form made from the model's signature, beside code that sends what the form holds. */
export function TryTab({ endpoint, secret }: { endpoint: Endpoint; secret: string | undefined }) {
  const { t } = useTranslation();
  const { inputs, tensors } = endpoint.manifest;
  const [wantsFile, setWantsFile] = useState(false);
  const [file, setFile] = useState<File | null>(null);
  const [typed, setTyped] = useState(new Map<string, string>());
  const [images, setImages] = useState(new Map<string, ChosenImage | undefined>());
  const onType = (name: string, text: string) => setTyped(new Map(typed).set(name, text));

  const examples = new Map(inputs.map((field) => [field.name, plainText(field.example)]));
  const textOf = (name: string) => typed.get(name) ?? examples.get(name) ?? "";
  const row = toRow(inputs, (name) => images.get(name)?.dataUrl ?? textOf(name));
  const files = new Map(
    inputs.filter(({ type }) => type === "image").map(({ name }) => [name, images.get(name)?.file.name ?? "image.png"]),
  );
  const fields = (tensors?.inputs ?? []).map((spec) => {
    const text = typed.get(spec.name) ?? exampleText(spec);
    return { spec, text, read: readTensor(spec, text) };
  });
  const takesFile = tensors ? suitsATable(tensors.inputs) : files.size === 0;
  const mode = wantsFile && takesFile ? "file" : tensors ? "tensors" : "row";
  const asks: Record<typeof mode, Ask> = {
    row: { kind: "row", fields: inputs, row, files },
    file: { kind: "file", name: file?.name ?? "rows.csv" },
    tensors: {
      kind: "tensors",
      tensors: fields.map(({ spec, read }) => (typeof read === "string" ? { ...spec, shape: usualShape(spec) } : read)),
    },
  };

  return (
    <Box display="grid" style={{ gridTemplateColumns: "minmax(0, 1fr) minmax(0, 1fr)", gap: 16, alignItems: "start" }}>
      <Section
        title={t("try.title")}
        description={
          mode === "row"
            ? t(files.size === inputs.length ? "calls.descriptions.image" : "try.description")
            : t(`calls.descriptions.${mode}`)
        }
        actions={
          takesFile && (
            <SegmentedControl
              size="xs"
              aria-label={t("calls.mode")}
              data={[
                { value: "form", label: t(tensors ? "calls.modes.tensors" : "calls.modes.row") },
                { value: "file", label: t("calls.modes.file") },
              ]}
              value={mode === "file" ? "file" : "form"}
              onChange={(next) => setWantsFile(next === "file")}
            />
          )
        }
      >
        {mode === "file" && <FileForm endpoint={endpoint} file={file} onFile={setFile} />}
        {mode === "tensors" && <TensorForm endpoint={endpoint} fields={fields} onType={onType} />}
        {mode === "row" && (
          <TryForm
            endpoint={endpoint}
            row={row}
            textOf={textOf}
            onType={onType}
            images={images}
            onImage={(name, image) => setImages((chosen) => new Map(chosen).set(name, image))}
          />
        )}
      </Section>
      <Snippets endpoint={endpoint} secret={secret} ask={asks[mode]} />
    </Box>
  );
}
