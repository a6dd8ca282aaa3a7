import { Button, Group, Paper, Progress, Stack, Text, ThemeIcon } from "@mantine/core";
import { Dropzone, type FileWithPath } from "@mantine/dropzone";
import { IconFile, IconFolder, IconUpload } from "@tabler/icons-react";
import { useRef } from "react";
import { useTranslation } from "react-i18next";

import { type Payload, payloadOf } from "@/features/datasets/transfer/payload";
import type { Transfer } from "@/features/datasets/transfer/useTransfer";
import { hasEntry, isLitter } from "@/features/models/modelFiles";
import { useFormat } from "@/lib/useFormat";

// React's types do not know this attribute, which every browser has.
const FOLDERS = { webkitdirectory: "" };

/** Several files, such as an ONNX model and its weights, go as one archive that is named after the model. */
export function ModelDrop({ onChosen }: { onChosen: (payload: Payload, hasEntry: boolean) => void }) {
  const { t } = useTranslation();
  const folderInput = useRef<HTMLInputElement>(null);
  function choose(files: FileWithPath[]) {
    const entries = files
      .map((file) => ({ file, path: (file.webkitRelativePath || (file.path ?? file.name)).replace(/^\.?\//, "") }))
      .filter(({ path }) => !isLitter(path));
    const paths = entries.map(({ path }) => path);
    const model = files.find(({ name }) => /\.onnx$/i.test(name)) ?? files.toSorted((a, b) => b.size - a.size)[0];
    if (model && entries.length) onChosen(payloadOf(entries, model.name), hasEntry(paths));
  }
  return (
    <Stack gap="sm">
      <Dropzone
        useFsAccessApi={false}
        p={0}
        bg="var(--mantine-color-body)"
        role="button"
        aria-label={t("modelImport.drop")}
        onDrop={choose}
      >
        <Stack h={170} justify="center" align="center" gap={6} px="md" ta="center">
          <ThemeIcon size={48} radius="lg" variant="light" mb={6}>
            <IconUpload size={24} stroke={1.6} />
          </ThemeIcon>
          <Text size="md" fw={600}>
            {t("modelImport.drop")}
          </Text>
          <Text c="dimmed">{t("modelImport.dropText")}</Text>
        </Stack>
      </Dropzone>
      <Group gap="sm" wrap="nowrap">
        <Button
          variant="default"
          flex="none"
          leftSection={<IconFolder size={16} />}
          onClick={() => folderInput.current?.click()}
        >
          {t("upload.chooseFolder")}
        </Button>
        <Text size="xs" c="dimmed">
          {t("modelCode.folderText")}
        </Text>
        <input
          ref={folderInput}
          type="file"
          hidden
          {...FOLDERS}
          onChange={({ target }) => {
            choose([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </Group>
    </Stack>
  );
}

interface Props {
  filename: string;
  /** Missing if the file arrived before this page was opened. */
  transfer: Transfer | null;
  locked: boolean;
  onRetry: () => void;
  onRemove: () => void;
}

export function ModelFile({ filename, transfer, locked, onRetry, onRemove }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const size = transfer && format.bytes(transfer.payload.size);
  return (
    <Paper withBorder p="md">
      <Group wrap="nowrap" gap="sm">
        <ThemeIcon size={42} radius="md" variant="light">
          <IconFile size={22} stroke={1.6} />
        </ThemeIcon>
        <Stack gap={3} flex={1} miw={0}>
          <Text fw={580} truncate>
            {filename}
          </Text>
          {transfer && !transfer.done && (
            <Progress
              aria-label={filename}
              size="sm"
              value={(100 * transfer.sent) / Math.max(transfer.payload.size, 1)}
              color={transfer.error ? "red" : transfer.waiting ? "yellow" : undefined}
            />
          )}
          {transfer && (
            <Text size="xs" c="dimmed">
              {transfer.done
                ? t("upload.arrived", { size })
                : t("upload.sent", { sent: format.bytes(transfer.sent), size })}
              {transfer.waiting && ` · ${t("upload.waiting")}`}
            </Text>
          )}
        </Stack>
        {transfer?.error && <Button onClick={onRetry}>{t("common.retry")}</Button>}
        <Button variant="default" disabled={locked} onClick={onRemove}>
          {t("modelImport.another")}
        </Button>
      </Group>
    </Paper>
  );
}
