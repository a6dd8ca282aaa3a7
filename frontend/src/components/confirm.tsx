import { Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { t } from "i18next";

export interface Question {
  title: string;
  text: string;
  action: string;
  onConfirm: () => void;
}

/** Asks before something that cannot be undone. */
export function confirm({ title, text, action, onConfirm }: Question): void {
  modals.openConfirmModal({
    title,
    children: <Text>{text}</Text>,
    labels: { confirm: action, cancel: t("common.cancel") },
    confirmProps: { color: "red" },
    closeButtonProps: { "aria-label": t("common.close") },
    onConfirm,
  });
}
