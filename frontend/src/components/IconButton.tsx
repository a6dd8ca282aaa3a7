import { ActionIcon, type ActionIconProps, type ElementProps, Tooltip } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { Ref } from "react";

interface Props extends ActionIconProps, ElementProps<"button", keyof ActionIconProps> {
  icon: Icon;
  label: string;
  ref?: Ref<HTMLButtonElement>;
}

export function IconButton({ icon: Picture, label, ...button }: Props) {
  return (
    <Tooltip label={label}>
      <ActionIcon variant="subtle" color="gray" c="dimmed" aria-label={label} {...button}>
        <Picture size={17} stroke={1.7} />
      </ActionIcon>
    </Tooltip>
  );
}
