import { Text } from "@mantine/core";

import { inOrder, type Metrics, useMetricText } from "@/features/reports/metrics";

/** The one metric that stands for a model in a list. */
export function Headline({ metrics = {} }: { metrics?: Metrics }) {
  const text = useMetricText();
  const [name] = inOrder(metrics);
  if (!name) return <Text c="dimmed">–</Text>;
  return (
    <Text style={{ whiteSpace: "nowrap" }}>
      <Text span inherit c="dimmed">
        {text.title(name)}
      </Text>{" "}
      {text.value(name, metrics[name]!)}
    </Text>
  );
}
