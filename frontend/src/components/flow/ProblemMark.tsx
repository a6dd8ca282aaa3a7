import { Tooltip } from "@mantine/core";
import { IconAlertCircleFilled, IconAlertTriangleFilled, type IconProps } from "@tabler/icons-react";

/** A problem stops a run and a warning does not. They differ in shape as well as in colour. */
export function FindingIcon({ warning, ...icon }: Omit<IconProps, "ref"> & { warning?: boolean }) {
  const Picture = warning ? IconAlertTriangleFilled : IconAlertCircleFilled;
  const color = `var(--mantine-color-${warning ? "yellow-7" : "red-6"})`;
  return <Picture size={18} color={color} style={{ flex: "none" }} {...icon} />;
}

export function ProblemMark({ messages, warning }: { messages: string[]; warning?: boolean }) {
  if (messages.length === 0) return null;
  const text = messages.join("\n");
  return (
    <Tooltip label={text} multiline maw={320} style={{ whiteSpace: "pre-line" }}>
      <FindingIcon role="img" aria-label={text} warning={warning} data-finding={warning ? "warning" : "problem"} />
    </Tooltip>
  );
}
