import { Button, type ButtonProps } from "@mantine/core";
import { useDisclosure, useFocusReturn } from "@mantine/hooks";
import type { ReactNode } from "react";

interface Props extends ButtonProps {
  dialog: (close: () => void) => ReactNode;
}

/** A button that mounts a dialog, so that each opening starts afresh. */
export function DialogButton({ dialog, ...button }: Props) {
  const [opened, { open, close }] = useDisclosure();
  useFocusReturn({ opened });
  return (
    <>
      <Button {...button} onClick={open} />
      {opened && dialog(close)}
    </>
  );
}
