import { Autocomplete, Box, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { usePredict } from "@/features/endpoints/api/calls";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import type { Row } from "@/features/endpoints/request";
import { isNumeric } from "@/lib/columns";

import { AskForm } from "./AskForm";
import { type ChosenImage, ImageInput } from "./ImageInput";
import { Outputs } from "./Outputs";
import { Prediction } from "./Prediction";

interface Props {
  endpoint: Endpoint;
  row: Row;
  textOf: (name: string) => string;
  onType: (name: string, text: string) => void;
  images: Map<string, ChosenImage | undefined>;
  onImage: (name: string, image: ChosenImage | undefined) => void;
}

export function TryForm({ endpoint, row, textOf, onType, images, onImage }: Props) {
  const { manifest } = endpoint;
  const predict = usePredict(endpoint.id);
  const answer = predict.data?.predictions[0];
  const stale = JSON.stringify(predict.variables) !== JSON.stringify(row);
  return (
    <AskForm
      endpoint={endpoint}
      request={predict}
      answer={answer && <Answer manifest={manifest} answer={answer} stale={stale} />}
      onSubmit={() => predict.mutate(row)}
    >
      <Box mah={355} style={{ overflowY: "auto" }}>
        <SimpleGrid cols={manifest.inputs.length > 8 ? 3 : 2} spacing="sm" verticalSpacing={8}>
          {manifest.inputs.map((field) =>
            field.type === "image" ? (
              <ImageInput
                key={field.name}
                {...labelling(field.name)}
                value={images.get(field.name)}
                onChange={(image) => {
                  predict.reset();
                  onImage(field.name, image);
                }}
              />
            ) : (
              <FieldInput
                key={field.name}
                field={field}
                value={textOf(field.name)}
                onChange={(text) => onType(field.name, text)}
              />
            ),
          )}
        </SimpleGrid>
      </Box>
    </AskForm>
  );
}

/** A model's own code may give any outputs, and need not call one of them "prediction". */
function Answer({
  manifest,
  answer,
  stale,
}: {
  manifest: Endpoint["manifest"];
  answer: Schemas["Prediction"];
  stale: boolean;
}) {
  if (!manifest.code) return <Prediction target={manifest.target} answer={answer} stale={stale} />;
  const { prediction } = answer;
  const isPlain = typeof prediction === "string" || typeof prediction === "number";
  const drawn = { ...(isPlain && { prediction }), ...(manifest.classes && { probabilities: answer.probabilities }) };
  const others = Object.entries(answer).filter(([name]) => !Object.hasOwn(drawn, name));
  return (
    <Stack gap="xs">
      {isPlain && <Prediction target={manifest.target} answer={{ ...drawn, prediction }} stale={stale} />}
      {others.length > 0 && <Outputs classes={null} outputs={Object.fromEntries(others)} stale={stale} />}
    </Stack>
  );
}

function labelling(name: string) {
  return {
    label: name,
    labelProps: {
      title: name,
      fz: "xs",
      display: "block",
      mb: 2,
      style: { overflow: "hidden", textOverflow: "ellipsis", whiteSpace: "nowrap" },
    },
  };
}

interface FieldProps {
  field: Schemas["Field"];
  value: string;
  onChange: (text: string) => void;
}

function FieldInput({ field, value, onChange }: FieldProps) {
  const { t } = useTranslation();
  const choices = field.type === "boolean" ? ["true", "false"] : field.categories;
  const shared = {
    ...labelling(field.name),
    placeholder: t("datasets.missingValue"),
    autoComplete: "off",
    value,
  };
  if (!choices) {
    return (
      <TextInput
        {...shared}
        inputMode={isNumeric(field) ? "decimal" : undefined}
        onChange={({ target }) => onChange(target.value)}
      />
    );
  }
  // Any text is allowed, since a model also answers for a category that it has never seen.
  const showAll = choices.includes(value);
  return (
    <Autocomplete
      {...shared}
      data={[...new Set(choices)]}
      filter={showAll ? ({ options }) => options : undefined}
      onChange={onChange}
    />
  );
}
