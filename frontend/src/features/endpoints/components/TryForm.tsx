import { Autocomplete, Box, Button, Group, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { Section } from "@/components/Section";
import { type Endpoint, usePredict } from "@/features/endpoints/api/endpoints";
import type { Row } from "@/features/endpoints/request";
import { isNumeric } from "@/lib/columns";

import { type ChosenImage, ImageInput } from "./ImageInput";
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
  const { id, state, manifest, serving_version } = endpoint;
  const { t } = useTranslation();
  const predict = usePredict(id);
  const answer = predict.data?.predictions[0];
  return (
    <Section title={t("try.title")} description={t("try.description")}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          predict.mutate(row);
        }}
      >
        <Stack>
          <Box mah={290} style={{ overflowY: "auto" }}>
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
          <Group>
            <Button
              type="submit"
              loading={predict.isPending}
              disabled={serving_version === null || state === "stopped"}
            >
              {t("try.predict")}
            </Button>
          </Group>
          <ErrorNote error={predict.error} />
          <div aria-live="polite" hidden={!answer}>
            {answer && (
              <Prediction
                target={manifest.target}
                answer={answer}
                stale={JSON.stringify(predict.variables) !== JSON.stringify(row)}
              />
            )}
          </div>
        </Stack>
      </form>
    </Section>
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
