import { Button, Paper, Progress, Stack, Text, ThemeIcon } from "@mantine/core";
import { Dropzone } from "@mantine/dropzone";
import { IconUpload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { useUploadDataset } from "@/features/datasets/api/upload";
import { useProjectId } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

const HEIGHT = 190;

export function Uploader({ onAdded }: { onAdded: (dataset: { id: string }) => void }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { request, progress, cancel } = useUploadDataset(useProjectId());

  if (request.isPending) {
    const { name, size } = request.variables;
    const sent = progress >= 1;
    return (
      <Paper withBorder>
        <Stack h={HEIGHT} maw={420} mx="auto" justify="center" align="center" gap="xs">
          <Text fw={580} maw="100%" truncate>
            {name}
          </Text>
          <Progress aria-label={name} w="100%" value={100 * progress} animated={sent} />
          <Text size="xs" c="dimmed">
            {sent
              ? t("upload.reading")
              : t("upload.sent", { sent: format.bytes(progress * size), size: format.bytes(size) })}
          </Text>
          <Button variant="default" size="xs" disabled={sent} onClick={cancel}>
            {t("common.cancel")}
          </Button>
        </Stack>
      </Paper>
    );
  }

  return (
    <Stack gap="sm">
      <Dropzone
        multiple={false}
        useFsAccessApi={false}
        p={0}
        bg="var(--mantine-color-body)"
        role="button"
        aria-label={t("upload.drop")}
        onDrop={([file]) => file && request.mutate(file, { onSuccess: onAdded })}
      >
        <Stack h={HEIGHT} justify="center" align="center" gap={6}>
          <ThemeIcon size={48} radius="lg" variant="light" mb={6}>
            <IconUpload size={24} stroke={1.6} />
          </ThemeIcon>
          <Text size="md" fw={600}>
            <Dropzone.Idle>{t("upload.drop")}</Dropzone.Idle>
            <Dropzone.Accept>{t("upload.release")}</Dropzone.Accept>
            <Dropzone.Reject>{t("upload.oneFile")}</Dropzone.Reject>
          </Text>
          <Text c="dimmed">{t("upload.dropText")}</Text>
        </Stack>
      </Dropzone>
      <ErrorNote error={request.error} />
    </Stack>
  );
}
