import { SegmentedControl } from "@mantine/core";
import { IconChartLine } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { useEndpointTab } from "@/features/endpoints/tabs";
import { SPANS, useTraffic } from "@/features/monitoring/api/traffic";
import { TrafficCharts } from "@/features/monitoring/components/TrafficCharts";
import { TrafficTable } from "@/features/monitoring/components/TrafficTable";
import { useChoice } from "@/lib/choice";

export function MonitoringPage() {
  const { t } = useTranslation();
  const { endpoint } = useEndpointTab();
  // On an hour's chart, all of a new endpoint's traffic would be one spike at the edge.
  const [isNew] = useState(() => Date.now() - Date.parse(endpoint.created_at) < 15 * 60_000);
  const [span, setSpan] = useChoice("span", SPANS, isNew ? "15m" : "1h");
  const query = useTraffic(endpoint.id, span);
  return (
    <>
      <Section
        flush
        title={t("monitoring.title")}
        actions={
          <SegmentedControl
            size="xs"
            aria-label={t("monitoring.span")}
            data={SPANS.map((value) => ({ value, label: t(`monitoring.spans.${value}`) }))}
            value={span}
            onChange={setSpan}
          />
        }
      >
        <Loaded query={query}>
          {(traffic) =>
            traffic.versions.length > 0 ? (
              <TrafficTable traffic={traffic} />
            ) : (
              <Empty icon={IconChartLine} title={t("monitoring.empty")} text={t("monitoring.emptyText")} />
            )
          }
        </Loaded>
      </Section>
      {query.data && query.data.versions.length > 0 && <TrafficCharts traffic={query.data} />}
    </>
  );
}
