import { Box, Button, Skeleton } from "@mantine/core";
import { IconArrowsDiagonal, IconArrowsDiagonalMinimize2 } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Range } from "@/components/chart/scales";
import { ErrorNote } from "@/components/ErrorNote";
import { IconButton } from "@/components/IconButton";
import { useCurves } from "@/features/tracking/api/curves";
import { ChartCard } from "@/features/tracking/components/ChartCard";
import { wholeSteps } from "@/features/tracking/lines";
import { useSeen } from "@/features/tracking/useSeen";
import { useProjectId } from "@/lib/route";

import { CurvePlot, type Drawing } from "./CurvePlot";
import type { Source } from "./drawing";

interface Props extends Drawing {
  title: string;
  note?: string;
  sources: Source[];
  axis: "step" | "time";
  /** The steps count seconds. */
  timed?: boolean;
}

/** Past this many lines, each gets fewer buckets. */
const MANY = 20;

/** One chart, which fetches about a bucket for each pixel of the range that it shows. */
export function CurveCard({ title, note, sources, axis, timed, ...drawing }: Props) {
  const { t } = useTranslation();
  const [ref, seen] = useSeen();
  const [wide, setWide] = useState(false);
  const [zoomed, setZoomed] = useState<{ axis: string; range: Range } | null>(null);
  const zoom = zoomed?.axis === axis ? zoomed.range : null;
  const distinct = (values: string[]) => [...new Set(values)].sort();
  const { data, error } = useCurves(
    useProjectId(),
    {
      runs: distinct(sources.map((source) => source.runId)),
      names: distinct(sources.map((source) => source.name)),
      axis,
      buckets: Math.round((wide ? 1000 : 400) / Math.ceil(sources.length / MANY)),
      start: zoom?.[0],
      end: zoom?.[1],
    },
    sources.reduce((sum, source) => sum + source.count, 0),
    seen,
  );
  const height = wide ? 380 : 210;
  return (
    <ChartCard
      {...{ ref, title, note, wide }}
      actions={
        <>
          {zoom && (
            <Button variant="light" size="compact-xs" onClick={() => setZoomed(null)}>
              {t("tracking.resetZoom")}
            </Button>
          )}
          <IconButton
            icon={wide ? IconArrowsDiagonalMinimize2 : IconArrowsDiagonal}
            label={t(wide ? "tracking.shrink" : "tracking.enlarge")}
            onClick={() => setWide(!wide)}
          />
        </>
      }
    >
      <Box mih={height + 17}>
        {data ? (
          <CurvePlot
            {...{ ...drawing, title, sources, zoom, height }}
            curves={data.curves}
            unit={timed || data.query.axis === "time" ? "seconds" : "steps"}
            onZoom={(range) => setZoomed(range && { axis, range: axis === "step" ? wholeSteps(range) : range })}
          />
        ) : error ? (
          <ErrorNote error={error} />
        ) : (
          seen && <Skeleton h={height} />
        )}
      </Box>
    </ChartCard>
  );
}
