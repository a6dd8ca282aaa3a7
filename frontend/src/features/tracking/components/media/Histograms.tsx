import { Box, Skeleton, Text } from "@mantine/core";
import { IconChartHistogram } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { ErrorNote } from "@/components/ErrorNote";
import { useHistograms, useHistogramSeries } from "@/features/tracking/api/media";
import type { TrackedRunDetail } from "@/features/tracking/api/runs";
import { ChartCard } from "@/features/tracking/components/ChartCard";
import { useSeen } from "@/features/tracking/useSeen";
import { useListing } from "@/lib/listing";

import { Gallery } from "./Gallery";
import { HistogramPlot } from "./HistogramPlot";

const HEIGHT = 210;

/** How each array's values were spread over time. A layer's weights and gradients stand side by side. */
export function Histograms({ run }: { run: TrackedRunDetail }) {
  const { t } = useTranslation();
  const listing = useListing();
  return (
    <>
      <Gallery
        listing={listing}
        query={useHistogramSeries(run.id, listing.query, run.histograms)}
        empty={{ icon: IconChartHistogram, title: t("tracking.noHistograms"), text: t("tracking.noHistogramsText") }}
        card={(series) => <HistogramCard key={series.name} runId={run.id} series={series} />}
      />
      {run.histograms > 0 && (
        <Text size="xs" c="dimmed" mt="sm">
          {t("tracking.histogramHint")}
        </Text>
      )}
    </>
  );
}

function HistogramCard({ runId, series: { name, count } }: { runId: string; series: Schemas["HistogramSeries"] }) {
  const { t } = useTranslation();
  const [ref, seen] = useSeen();
  const { data, error } = useHistograms(runId, name, count, seen);
  return (
    <ChartCard ref={ref} title={name} note={t("tracking.stepCount", { count })}>
      <Box mih={HEIGHT}>
        {data ? (
          <HistogramPlot name={name} histograms={data} height={HEIGHT} />
        ) : error ? (
          <ErrorNote error={error} />
        ) : (
          seen && <Skeleton h={HEIGHT} />
        )}
      </Box>
    </ChartCard>
  );
}
