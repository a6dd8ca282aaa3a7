import { Alert, Anchor, Box } from "@mantine/core";
import { IconHourglass } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { Facts } from "@/components/Facts";
import type { Workload } from "@/features/workloads/api/workloads";
import { paths } from "@/lib/paths";
import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

/** Why a workload waits, or is being stopped. It shows nothing otherwise. */
export function Waiting({ workload }: { workload: Workload }) {
  const { t } = useTranslation();
  const { state, reason, place, estimated_start, attempts } = workload;
  const leaving = state !== "queued" && attempts.some((attempt) => attempt.stop_by && !attempt.ended_at);
  if (state !== "queued" && !leaving) return null;
  const preempted = attempts.at(-1)?.outcome === "preempted";
  return (
    <Alert
      role="status"
      color="yellow"
      icon={<IconHourglass />}
      title={t(leaving ? "waiting.leaving" : preempted ? "waiting.preempted" : "waiting.title")}
    >
      {reason || t("waiting.unexplained")}
      {!leaving && (
        <Box mt={4} c="dimmed">
          <Facts>
            {place != null && t("waiting.place", { place })}
            {estimated_start ? <Estimate time={estimated_start} /> : t("waiting.noEstimate")}
            <Anchor component={Link} to={paths.queue} inherit>
              {t("waiting.queue")}
            </Anchor>
          </Facts>
        </Box>
      )}
    </Alert>
  );
}

function Estimate({ time }: { time: string }) {
  const { t } = useTranslation();
  const format = useFormat();
  const seconds = Math.ceil((Date.parse(time) - useNow(1000)) / 1000);
  return (
    <time dateTime={time} title={format.dateTime(time)}>
      {seconds > 0 ? t("waiting.startsIn", { duration: format.duration(seconds) }) : t("waiting.startsSoon")}
    </time>
  );
}
