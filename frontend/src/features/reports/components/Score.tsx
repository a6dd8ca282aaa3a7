import { Text } from "@mantine/core";

import { useMetricText } from "@/features/reports/metrics";

export function Score({ metric, value, spread }: { metric: string; value?: number; spread?: number }) {
  const text = useMetricText();
  if (value === undefined) return "–";
  return (
    <span style={{ whiteSpace: "nowrap", fontVariantNumeric: "tabular-nums" }}>
      {text.value(metric, value)}
      {spread !== undefined && (
        <Text span c="dimmed" size="xs" fw={400}>
          {" ± "}
          {text.value(metric, spread)}
        </Text>
      )}
    </span>
  );
}
