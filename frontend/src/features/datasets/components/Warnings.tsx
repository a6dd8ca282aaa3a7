import { Alert, List, Spoiler } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

export function Warnings({ title, messages, children }: { title: string; messages: string[]; children?: ReactNode }) {
  const { t } = useTranslation();
  if (messages.length === 0) return null;
  return (
    <Alert color="yellow" role="status" icon={<IconAlertTriangle size={18} />} title={title}>
      <Spoiler maxHeight={130} showLabel={t("datasets.showAll")} hideLabel={t("datasets.showFewer")} fz="sm">
        <List size="sm" style={{ overflowWrap: "anywhere" }}>
          {[...new Set(messages)].map((message) => (
            <List.Item key={message}>{message}</List.Item>
          ))}
        </List>
      </Spoiler>
      {children}
    </Alert>
  );
}
