import { Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { RowAction } from "@/components/RowAction";
import { useClearShared } from "@/features/files/api/files";
import { useProject } from "@/lib/project";

import { FileBrowser } from "./FileBrowser";

export function SharedFolder({ projectId }: { projectId: string }) {
  const { t } = useTranslation();
  const clear = useClearShared(projectId);
  const manages = useProject(projectId).data?.role === "admin";
  return (
    <Stack gap="sm">
      <Text c="dimmed">{t("folders.shared.text")}</Text>
      <FileBrowser
        of={{ project: projectId }}
        footer={
          manages && (
            <RowAction
              title={t("folders.shared.clearQuestion")}
              text={t("folders.shared.clearText")}
              action={t("folders.shared.clear")}
              onConfirm={() => clear.mutate()}
            />
          )
        }
      />
    </Stack>
  );
}
