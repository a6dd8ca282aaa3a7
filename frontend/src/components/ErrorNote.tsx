import { Alert } from "@mantine/core";
import { IconAlertCircle } from "@tabler/icons-react";

export function ErrorNote({ error }: { error: { message: string } | null }) {
  if (!error) return null;
  return (
    <Alert
      color="red"
      icon={<IconAlertCircle size={18} />}
      p="sm"
      style={{ overflowWrap: "anywhere", whiteSpace: "pre-line" }}
    >
      {error.message}
    </Alert>
  );
}
