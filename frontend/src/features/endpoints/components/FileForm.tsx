import { Box, FileInput, Group, Stack, Table, Text } from "@mantine/core";
import { IconFileSpreadsheet } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { usePredictFile } from "@/features/endpoints/api/calls";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { plainText } from "@/lib/format";
import { useFormat } from "@/lib/useFormat";

import { AskForm } from "./AskForm";
import { Outputs } from "./Outputs";
import { SaveButton } from "./SaveButton";

const MOST_ROWS = 100;
const LONGEST_CELL = 60;

interface Props {
  endpoint: Endpoint;
  file: File | null;
  onFile: (file: File | null) => void;
}

export function FileForm({ endpoint, file, onFile }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const predict = usePredictFile(endpoint.id);
  const { data } = predict;
  const tooLarge = file !== null && file.size > endpoint.max_body_bytes;
  return (
    <AskForm
      endpoint={endpoint}
      request={predict}
      incomplete={!file || tooLarge}
      answer={
        data &&
        ("outputs" in data ? (
          <Outputs classes={endpoint.manifest.classes} outputs={data.outputs} />
        ) : (
          <Predictions answer={data} />
        ))
      }
      onSubmit={() => file && predict.mutate(file)}
    >
      <FileInput
        aria-label={t("calls.file")}
        clearable
        clearButtonProps={{ "aria-label": t("calls.clearFile") }}
        leftSection={<IconFileSpreadsheet size={16} />}
        placeholder={t("calls.chooseFile")}
        error={tooLarge && t("calls.fileTooLarge", { size: format.bytes(endpoint.max_body_bytes) })}
        value={file}
        onChange={(next) => {
          predict.reset();
          onFile(next);
        }}
      />
    </AskForm>
  );
}

function Predictions({ answer }: { answer: Schemas["PredictionsOut"] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { predictions, warnings } = answer;
  const names = Object.keys(predictions[0] ?? {});

  function cell(item: Schemas["Prediction"], name: string): string {
    const value = item[name];
    const chance = name === "probabilities" ? item.probabilities?.[String(item.prediction)] : undefined;
    if (typeof chance === "number") return format.percent(chance);
    const text = typeof value === "number" ? format.measure(value) : plainText(value);
    return text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text;
  }

  const hasClasses = typeof predictions[0]?.prediction === "string";
  return (
    <Stack role="group" aria-label={t("calls.predictions")} gap="xs">
      {warnings?.map((warning) => (
        <Text key={warning} size="xs" c="dimmed">
          {warning}
        </Text>
      ))}
      <Box tabIndex={0} mah={280} style={{ overflow: "auto" }}>
        <Table stickyHeader fz="xs" verticalSpacing={4}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th w={60}>{t("calls.row")}</Table.Th>
              {names.map((name) => (
                <Table.Th key={name}>{name === "probabilities" && hasClasses ? t("calls.probability") : name}</Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {predictions.slice(0, MOST_ROWS).map((item, place) => (
              <Table.Tr key={place}>
                <Table.Td c="dimmed">{place + 1}</Table.Td>
                {names.map((name) => (
                  <Table.Td key={name}>{cell(item, name)}</Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Box>
      <Group justify="space-between">
        <Text size="xs" c="dimmed">
          {predictions.length > MOST_ROWS
            ? t("calls.firstOf", { shown: MOST_ROWS, rows: predictions.length })
            : t("datasets.rowCount", { count: predictions.length })}
        </Text>
        <SaveButton label={t("calls.save")} filename="predictions.json" json={() => JSON.stringify(answer)} />
      </Group>
    </Stack>
  );
}
