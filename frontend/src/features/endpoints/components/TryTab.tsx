import { Box } from "@mantine/core";
import { useState } from "react";

import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { toRow } from "@/features/endpoints/request";
import { plainText } from "@/lib/format";

import { CurlSnippet } from "./CurlSnippet";
import type { ChosenImage } from "./ImageInput";
import { TryForm } from "./TryForm";

export function TryTab({ endpoint, secret }: { endpoint: Endpoint; secret: string | undefined }) {
  const { manifest } = endpoint;
  const [typed, setTyped] = useState(new Map<string, string>());
  const examples = new Map(manifest.inputs.map((field) => [field.name, plainText(field.example)]));
  const textOf = (name: string) => typed.get(name) ?? examples.get(name) ?? "";
  const [images, setImages] = useState(new Map<string, ChosenImage | undefined>());
  const row = toRow(manifest.inputs, (name) => images.get(name)?.dataUrl ?? textOf(name));
  const files = new Map(
    manifest.inputs
      .filter(({ type }) => type === "image")
      .map(({ name }) => [name, images.get(name)?.file.name ?? "image.png"]),
  );
  return (
    <Box
      display="grid"
      style={{ gridTemplateColumns: "minmax(0, 1.15fr) minmax(0, 1fr)", gap: 16, alignItems: "start" }}
    >
      <TryForm
        endpoint={endpoint}
        row={row}
        textOf={textOf}
        onType={(name, text) => setTyped(new Map(typed).set(name, text))}
        images={images}
        onImage={(name, image) => setImages((chosen) => new Map(chosen).set(name, image))}
      />
      <CurlSnippet url={endpoint.predict_url} secret={secret} row={row} files={files} />
    </Box>
  );
}
