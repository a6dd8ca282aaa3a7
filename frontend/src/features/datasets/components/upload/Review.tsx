import { Button, Group, Paper, Progress, Stack, Text, TextInput, ThemeIcon } from "@mantine/core";
import { useDebouncedValue, useSessionStorage } from "@mantine/hooks";
import { IconFile } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { useDatasetNamed } from "@/features/datasets/api/datasets";
import { useImportUpload } from "@/features/datasets/api/imports";
import { useUploadPreview } from "@/features/datasets/api/uploads";
import type { Kinds, Options } from "@/features/datasets/kinds";
import type { Transfer } from "@/features/datasets/transfer/useTransfer";
import { useProjectId } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

import { Reading } from "./Reading";
import { useOpenImport } from "./useOpenImport";

interface Props {
  upload: Schemas["UploadSummary"];
  /** Missing if all of the file arrived before this page was opened. */
  transfer?: Transfer;
  /** The dataset's, if the user set out to add a version. */
  name: string | null;
  kinds: Kinds;
  onRetry: () => void;
  onCancel: () => void;
}

/** An upload between its first byte and its import. The user can check and confirm it while it is still arriving. */
export function Review({ upload, transfer, name: given, kinds, onRetry, onCancel }: Props) {
  const { t } = useTranslation();
  const [choices, setChoices] = useSessionStorage<{ name: string; options: Options }>({
    key: `upload ${upload.id}`,
    defaultValue: { name: given ?? upload.filename.replace(/(?<=.)(\.[^.]+)?(\.gz)?$/, "").slice(0, 100), options: {} },
    getInitialValueInEffect: false,
  });
  const whole = !transfer || transfer.done;
  const preview = useUploadPreview(
    upload.id,
    whole ? "all" : transfer.started && upload.size > upload.chunk_size ? "start" : "nothing",
    choices.options,
  );
  const [typedName] = useDebouncedValue(choices.name.trim(), 200);
  const existing = useDatasetNamed(useProjectId(), typedName);
  const start = useImportUpload(upload.id);
  const open = useOpenImport();
  const [confirmed, setConfirmed] = useState(false);

  const asked = useRef(false);
  useEffect(() => {
    if (!confirmed || !whole || asked.current) return;
    asked.current = true;
    const onError = () => {
      asked.current = false;
      setConfirmed(false);
    };
    start.mutate(choices, { onSuccess: open, onError });
  }, [confirmed, whole, start, choices, open]);

  return (
    <>
      <Paper
        withBorder
        p="md"
        component="form"
        onSubmit={(event) => {
          event.preventDefault();
          setConfirmed(true);
        }}
      >
        <Group wrap="nowrap" align="flex-end" gap="lg">
          <Arrival upload={upload} transfer={transfer} confirmed={confirmed} />
          <TextInput
            w={240}
            required
            withAsterisk={false}
            maxLength={100}
            label={t("upload.name")}
            value={choices.name}
            onChange={({ target }) => setChoices({ ...choices, name: target.value })}
          />
          <Group gap="xs" wrap="nowrap" flex="none">
            <Button variant="default" disabled={start.isPending} onClick={onCancel}>
              {t("common.cancel")}
            </Button>
            {transfer?.error ? (
              <Button key="retry" onClick={onRetry}>
                {t("common.retry")}
              </Button>
            ) : (
              <Button type="submit" loading={confirmed} disabled={preview.isError && !preview.isFetching}>
                {t(existing ? "upload.addVersion" : "upload.create")}
              </Button>
            )}
          </Group>
        </Group>
      </Paper>
      <ErrorNote error={transfer?.error ?? start.error} />
      <Reading
        query={preview}
        kinds={kinds}
        options={choices.options}
        onChange={(options) => {
          if (start.isError) start.reset();
          setChoices({ ...choices, options });
        }}
      />
    </>
  );
}

function Arrival({ upload, transfer, confirmed }: Pick<Props, "upload" | "transfer"> & { confirmed: boolean }) {
  const { t } = useTranslation();
  const format = useFormat();
  const sending = transfer && !transfer.done ? transfer : null;
  const size = format.bytes(upload.size);
  return (
    <Group wrap="nowrap" flex={1} miw={0} gap="sm" style={{ alignSelf: "center" }}>
      <ThemeIcon size={42} radius="md" variant="light">
        <IconFile size={22} stroke={1.6} />
      </ThemeIcon>
      <Stack gap={3} flex={1} miw={0}>
        <Text fw={580} truncate>
          {upload.filename}
        </Text>
        {sending && (
          <Progress
            aria-label={upload.filename}
            size="sm"
            value={(100 * sending.sent) / upload.size}
            color={sending.error ? "red" : sending.waiting ? "yellow" : undefined}
          />
        )}
        <Text size="xs" c="dimmed">
          {sending ? t("upload.sent", { sent: format.bytes(sending.sent), size }) : t("upload.arrived", { size })}
          {sending?.waiting ? ` · ${t("upload.waiting")}` : sending && confirmed && ` · ${t("upload.onceWhole")}`}
        </Text>
      </Stack>
    </Group>
  );
}
