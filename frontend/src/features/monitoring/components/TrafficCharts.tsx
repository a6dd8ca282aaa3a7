import { SimpleGrid } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Figures, Traffic } from "@/features/monitoring/api/traffic";
import { useVersions } from "@/features/monitoring/useVersions";
import { useFormat } from "@/lib/useFormat";

import { TrafficChart } from "./TrafficChart";

function share(kind: "failed" | "refused") {
  return (point: Figures) => (point.requests > 0 ? point[kind] / point.requests : null);
}

export function TrafficCharts({ traffic }: { traffic: Traffic }) {
  const { t } = useTranslation();
  const format = useFormat();
  const versions = useVersions(traffic);
  const about = (chart: "rate" | "latency" | "errors" | "batch") => ({
    title: t(`monitoring.${chart}.title`),
    description: t(`monitoring.${chart}.description`),
    times: traffic.times,
    versions,
  });
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }}>
      <TrafficChart {...about("rate")} write={format.measure} lines={[{ value: (point) => point.rate }]} />
      <TrafficChart
        {...about("latency")}
        write={(value) => t("monitoring.ms", { value: format.measure(value) })}
        lines={[
          { name: "p50", value: (point) => point.p50_ms },
          { name: "p95", value: (point) => point.p95_ms, look: "dashed" },
          { name: "p99", value: (point) => point.p99_ms, look: "faint" },
        ]}
      />
      <TrafficChart
        {...about("errors")}
        write={(value) => format.percent(value, 2)}
        atLeast={0.01}
        lines={[
          { name: t("monitoring.failed"), value: share("failed") },
          { name: t("monitoring.refused"), value: share("refused"), look: "dashed" },
        ]}
      />
      <TrafficChart
        {...about("batch")}
        write={format.measure}
        atLeast={2}
        lines={[{ value: (point) => point.batch_size }]}
      />
    </SimpleGrid>
  );
}
