import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import type { Column } from "@/components/DataTable";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { Headline } from "@/features/reports/components/Headline";
import { RunTime } from "@/features/workloads/components/RunTime";
import { useProjectPaths } from "@/lib/route";

export function useRunColumns(): Column<Schemas["RunOut"]>[] {
  const { t } = useTranslation();
  const to = useProjectPaths();
  return [
    { title: t("runs.run"), cell: ({ id, name }) => <TextLink to={to.run(id)}>{name}</TextLink> },
    { title: t("common.state"), cell: ({ state }) => <StateBadge state={state} /> },
    { title: t("common.score"), cell: ({ models }) => <Headline metrics={models[0]?.metrics} /> },
    { title: t("runs.owner"), cell: ({ owner }) => owner },
    {
      title: t("runs.duration"),
      align: "right",
      cell: (run) => <RunTime workload={run} />,
    },
    { title: t("runs.submitted"), align: "right", cell: (run) => <TimeAgo time={run.created_at} /> },
  ];
}
