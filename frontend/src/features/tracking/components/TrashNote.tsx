import { Alert, Button, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { confirm } from "@/components/confirm";
import { ForMembers } from "@/components/ForMembers";

interface Props {
  name: string;
  onRestore: () => void;
  onErase: () => void;
}

export function TrashNote({ name, onRestore, onErase }: Props) {
  const { t } = useTranslation();
  const question = {
    title: t("tracking.eraseQuestion", { name }),
    text: t("tracking.eraseText"),
    action: t("tracking.erase"),
  };
  return (
    <Alert color="yellow" p="sm">
      <Group gap="xs">
        <Text flex={1}>{t("tracking.trashNote")}</Text>
        <ForMembers>
          <Button size="xs" variant="default" onClick={onRestore}>
            {t("tracking.restore")}
          </Button>
          <Button size="xs" variant="subtle" color="red" onClick={() => confirm({ ...question, onConfirm: onErase })}>
            {question.action}
          </Button>
        </ForMembers>
      </Group>
    </Alert>
  );
}
