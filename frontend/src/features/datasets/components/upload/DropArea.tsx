import { Button, Group, Stack, Text, ThemeIcon } from "@mantine/core";
import { Dropzone, type FileWithPath } from "@mantine/dropzone";
import { IconFolder, IconUpload } from "@tabler/icons-react";
import { type ReactNode, useRef, useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { type Payload, payloadOf } from "@/features/datasets/transfer/payload";
import { entriesOf, FOLDERS } from "@/features/datasets/transfer/picking";

interface Props {
  onChosen: (payload: Payload) => void;
  /** Other ways to add data, beside the folder's button. */
  children?: ReactNode;
}

export function DropArea({ onChosen, children }: Props) {
  const { t } = useTranslation();
  const folderInput = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<{ message: string } | null>(null);

  function choose(files: FileWithPath[]) {
    const entries = entriesOf(files);
    setError(entries.length ? null : { message: t("upload.emptyFolder") });
    if (entries.length) onChosen(payloadOf(entries, "files"));
  }

  return (
    <Stack gap="sm">
      <Dropzone
        useFsAccessApi={false}
        p={0}
        bg="var(--mantine-color-body)"
        role="button"
        aria-label={t("upload.drop")}
        onDrop={choose}
      >
        <Stack h={190} justify="center" align="center" gap={6} px="md" ta="center">
          <ThemeIcon size={48} radius="lg" variant="light" mb={6}>
            <IconUpload size={24} stroke={1.6} />
          </ThemeIcon>
          <Text size="md" fw={600}>
            <Dropzone.Idle>{t("upload.drop")}</Dropzone.Idle>
            <Dropzone.Accept>{t("upload.release")}</Dropzone.Accept>
          </Text>
          <Text c="dimmed">{t("upload.dropText")}</Text>
        </Stack>
      </Dropzone>
      <Group gap="xs">
        <Button variant="default" leftSection={<IconFolder size={16} />} onClick={() => folderInput.current?.click()}>
          {t("upload.chooseFolder")}
        </Button>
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
        {children}
      </Group>
      <ErrorNote error={error} />
    </Stack>
  );
}
