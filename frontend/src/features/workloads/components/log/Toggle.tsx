import type { Icon } from "@tabler/icons-react";

import { IconButton } from "@/components/IconButton";

interface Props {
  icon: Icon;
  label: string;
  on: boolean;
  onChange: (on: boolean) => void;
}

const PRESSED = { variant: "filled", color: undefined, c: undefined };

export function Toggle({ icon, label, on, onChange }: Props) {
  return (
    <IconButton
      icon={icon}
      label={label}
      size="sm"
      aria-pressed={on}
      onClick={() => onChange(!on)}
      {...(on && PRESSED)}
    />
  );
}
