import { Button, Code, Group, Modal, Stack, Text } from "@mantine/core";
import { IconBrandPython, IconDownload } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { CopyButton } from "@/components/CopyButton";
import { DialogButton } from "@/components/DialogButton";
import { Loaded } from "@/components/Loaded";
import { type Exported, pythonUrl, useScript } from "@/features/runs/api/python";

type Props = Exported & { save?: () => Promise<void> };

export function ExportMenu(props: Props) {
  const { t } = useTranslation();
  return (
    <DialogButton
      variant="default"
      flex="none"
      leftSection={<IconBrandPython size={16} />}
      dialog={(close) => <PythonDialog {...props} onClose={close} />}
    >
      {t("python.title")}
    </DialogButton>
  );
}

export function PythonDialog({ save, onClose, ...exported }: Props & { onClose: () => void }) {
  const { t } = useTranslation();
  return (
    <Modal opened onClose={onClose} title={t("python.title")} size={920}>
      <Loaded query={useScript(exported, save)}>
        {(script) => (
          <Stack gap="sm">
            <Group justify="space-between" wrap="nowrap">
              <Text size="sm" c="dimmed">
                {t(exported.runId ? "python.ofRun" : "python.ofPipeline")}
              </Text>
              <CopyButton text={script} label={t("python.copy")} />
            </Group>
            <Code block tabIndex={0} mah="56vh" fz={12} bg="dark.9" c="dark.0" p="sm" style={{ colorScheme: "dark" }}>
              {script}
            </Code>
            <Group justify="flex-end" gap="xs">
              {(["notebook", "script"] as const).map((format) => (
                <Button
                  key={format}
                  component="a"
                  download
                  href={pythonUrl(exported, format)}
                  variant={format === "script" ? "filled" : "default"}
                  leftSection={<IconDownload size={16} />}
                >
                  {t(`python.${format}`)}
                </Button>
              ))}
            </Group>
          </Stack>
        )}
      </Loaded>
    </Modal>
  );
}
