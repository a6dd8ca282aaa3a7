import { Button } from "@mantine/core";
import { useTimeout } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { copyText } from "@/lib/clipboard";

export function CopyButton({ text, label }: { text: string; label: string }) {
  const { t } = useTranslation();
  const [copied, setCopied] = useState(false);
  const reset = useTimeout(() => setCopied(false), 2000);

  async function copy() {
    if (await copyText(text)) {
      setCopied(true);
      reset.start();
    } else {
      notifications.show({ color: "red", message: t("errors.copyFailed") });
    }
  }

  return (
    <Button
      size="compact-sm"
      fz="xs"
      flex="none"
      variant="default"
      aria-label={label}
      leftSection={copied ? <IconCheck size={14} color="var(--mantine-color-teal-6)" /> : <IconCopy size={14} />}
      onClick={() => void copy()}
    >
      <span aria-live="polite">{t(copied ? "common.copied" : "common.copy")}</span>
    </Button>
  );
}
