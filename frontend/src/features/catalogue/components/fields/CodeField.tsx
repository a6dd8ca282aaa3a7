import { Box, Modal } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconArrowsDiagonal } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { IconButton } from "@/components/IconButton";

import { CodeEditor } from "./CodeEditor";
import type { FieldProps } from "./field";

/** Code in the inspector's narrow column, which opens in a wide dialog too. */
export function CodeField(props: FieldProps) {
  const { t } = useTranslation();
  const [wide, { open, close }] = useDisclosure();
  return (
    <Box pos="relative">
      <CodeEditor {...props} rows={props.spec.language === "formula" ? 2 : 6} />
      <IconButton
        icon={IconArrowsDiagonal}
        label={t("fields.widen")}
        size="sm"
        pos="absolute"
        top={0}
        right={0}
        onClick={open}
      />
      <Modal
        opened={wide}
        size={880}
        className="nokey"
        title={props.spec.title}
        closeButtonProps={{ "aria-label": t("common.close") }}
        onClose={close}
      >
        <CodeEditor {...props} rows={16} />
      </Modal>
    </Box>
  );
}
