import { Button, Group, Progress, Stack, Text } from "@mantine/core";
import { Dropzone, type FileWithPath } from "@mantine/dropzone";
import { IconFileCode, IconFolder } from "@tabler/icons-react";
import { useRef } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { useUploadCode } from "@/features/jobs/api/snapshots";
import { entriesOf, FOLDERS } from "@/features/datasets/transfer/picking";
import { useProjectId } from "@/lib/route";

interface Props {
  /** With null, what was there before is no longer meant. */
  onSnapshot: (id: string | null, leftOut?: number) => void;
}

export function UploadSource({ onSnapshot }: Props) {
  const { t } = useTranslation();
  const upload = useUploadCode(useProjectId());
  const openFiles = useRef<() => void>(null);
  const folderInput = useRef<HTMLInputElement>(null);

  function send(files: FileWithPath[]) {
    if (!files.length) return;
    onSnapshot(null);
    upload.mutate(entriesOf(files), { onSuccess: ({ snapshot, leftOut }) => onSnapshot(snapshot.id, leftOut) });
  }

  return (
    <Stack gap="sm">
      <Dropzone
        openRef={openFiles}
        useFsAccessApi={false}
        activateOnClick={false}
        activateOnKeyboard={false}
        enablePointerEvents
        bg="transparent"
        onDrop={send}
      >
        <Stack align="center" gap="xs" ta="center">
          <Text c="dimmed">{t("jobs.code.drop")}</Text>
          <Group gap="xs">
            <Button variant="default" leftSection={<IconFileCode size={16} />} onClick={() => openFiles.current?.()}>
              {t("jobs.code.chooseFiles")}
            </Button>
            <Button
              variant="default"
              leftSection={<IconFolder size={16} />}
              onClick={() => folderInput.current?.click()}
            >
              {t("upload.chooseFolder")}
            </Button>
          </Group>
        </Stack>
      </Dropzone>
      <input
        hidden
        type="file"
        {...FOLDERS}
        ref={folderInput}
        onChange={({ currentTarget }) => {
          send([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
      {upload.isPending && <Progress aria-label={t("jobs.code.uploading")} value={100 * upload.share} animated />}
      <ErrorNote error={upload.error} />
    </Stack>
  );
}
