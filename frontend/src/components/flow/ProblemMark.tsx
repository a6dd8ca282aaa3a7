import { Tooltip } from "@mantine/core";
import { IconAlertCircleFilled } from "@tabler/icons-react";

export function ProblemMark({ messages }: { messages: string[] }) {
  if (messages.length === 0) return null;
  const text = messages.join("\n");
  return (
    <Tooltip label={text} multiline maw={320} style={{ whiteSpace: "pre-line" }}>
      <IconAlertCircleFilled role="img" aria-label={text} size={18} color="var(--mantine-color-red-6)" />
    </Tooltip>
  );
}
