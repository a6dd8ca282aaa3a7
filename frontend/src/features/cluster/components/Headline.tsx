import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Figure, Figures } from "@/components/Figures";
import { TextLink } from "@/components/TextLink";
import type { Node } from "@/features/cluster/api/nodes";
import { totals } from "@/features/cluster/totals";
import { useQueue } from "@/features/queue/api/queue";
import { useAmounts } from "@/features/resources/useAmounts";
import { useForecasts } from "@/features/usage/api/usage";
import { sum } from "@/features/usage/series";
import { paths } from "@/lib/paths";
import { useFormat } from "@/lib/useFormat";

const UNKNOWN = "–";

interface Props {
  nodes: Node[];
  idle: Schemas["IdleOut"] | undefined;
}

export function Headline({ nodes, idle }: Props) {
  const { t } = useTranslation();
  const { amount } = useAmounts();
  const waiting = useQueue({ limit: 1 }).data?.count;
  return (
    <Figures>
      {nodes.some((node) => node.gpus > 0) ? <OfGpus nodes={nodes} idle={idle} /> : <OfCpus nodes={nodes} />}
      <Figure
        label={t("cluster.waiting")}
        value={waiting === undefined ? UNKNOWN : amount(waiting)}
        note={<TextLink to={paths.queue}>{t("cluster.seeQueue")}</TextLink>}
      />
    </Figures>
  );
}

function OfGpus({ nodes, idle }: Props) {
  const { t } = useTranslation();
  const { amount, hours, roughHours } = useAmounts();
  const format = useFormat();
  const month = useForecasts().data?.items;
  const now = totals(nodes);
  return (
    <>
      <Figure
        label={t("nodes.gpus")}
        value={amount(now.gpusHeld)}
        beside={t("cluster.of", { total: amount(now.gpus) })}
        note={t("cluster.borrowedAndFree", { borrowed: amount(now.gpusBorrowed), free: amount(now.gpusFree) })}
      />
      <Figure
        label={t("allocation.used")}
        value={now.gpuUse === null ? UNKNOWN : format.percent(now.gpuUse, 0)}
        note={t(
          now.gpusHeld === 0 ? "cluster.noneHeld" : now.gpuUse === null ? "resources.noReading" : "cluster.useNote",
        )}
      />
      <Figure
        label={t("idle.title")}
        value={idle ? amount(idle.gpus) : UNKNOWN}
        note={idle && t("cluster.wasted", { hours: hours(idle.wasted_hours) })}
      />
      <Figure
        label={t("standing.month")}
        value={month ? hours(sum(month.map((item) => item.used_hours))) : UNKNOWN}
        note={month && t("cluster.forecast", { hours: roughHours(sum(month.map((item) => item.forecast_hours))) })}
      />
    </>
  );
}

function OfCpus({ nodes }: { nodes: Node[] }) {
  const { t } = useTranslation();
  const { amount, rough, gigabytes } = useAmounts();
  const now = totals(nodes);
  return (
    <>
      <Figure
        label={t("nodes.cpus")}
        value={amount(now.cpusHeld)}
        beside={t("cluster.of", { total: amount(now.cpus) })}
        note={now.coresBusy !== null && t("nodes.coresBusy", { busy: rough(now.coresBusy), cores: now.cores })}
      />
      <Figure
        label={t("nodes.memory")}
        value={gigabytes(now.memoryHeld)}
        beside={t("cluster.of", { total: gigabytes(now.memory) })}
        note={now.memoryUsed !== null && t("nodes.memoryUsed", { used: gigabytes(now.memoryUsed) })}
      />
      <Figure
        label={t("cluster.running")}
        value={amount(now.workloads)}
        note={t("cluster.online", { online: now.online, count: nodes.length })}
      />
    </>
  );
}
