import { Button, Group, Modal, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "./ErrorNote";

interface Props {
  title: string;
  submit: string;
  request: { isPending: boolean; error: Error | null };
  incomplete?: boolean;
  /** What it does cannot be undone. */
  danger?: boolean;
  size?: number;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A form in a dialog, open while it is mounted. A refusal is shown in place, with the fields as they were. */
export function FormDialog({ title, submit, request, incomplete, danger, size, onSubmit, onClose, children }: Props) {
  const { t } = useTranslation();
  return (
    <Modal opened size={size} title={title} onClose={onClose} closeButtonProps={{ "aria-label": t("common.close") }}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <Stack>
          {children}
          <ErrorNote error={request.error} />
          <Group justify="flex-end" gap="xs" mt={4}>
            <Button variant="default" onClick={onClose}>
              {t("common.cancel")}
            </Button>
            <Button type="submit" color={danger ? "red" : undefined} loading={request.isPending} disabled={incomplete}>
              {submit}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
