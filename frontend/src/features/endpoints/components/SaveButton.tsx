import { Button } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";

interface Props {
  label: string;
  filename: string;
  /** Called on a click, since the JSON may be large. */
  json: () => string;
}

export function SaveButton({ label, filename, json }: Props) {
  function save() {
    const href = URL.createObjectURL(new Blob([json()], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return (
    <Button
      size="compact-sm"
      fz="xs"
      flex="none"
      variant="default"
      leftSection={<IconDownload size={14} />}
      onClick={save}
    >
      {label}
    </Button>
  );
}
