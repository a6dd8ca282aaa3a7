import { Text } from "@mantine/core";
import { IconRoute } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { type State, StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useUses } from "@/features/datasets/api/datasets";
import type { VersionProps } from "@/features/datasets/kinds";
import { useListing } from "@/lib/listing";
import { useProjectPaths } from "@/lib/route";

const NOUNS = { batch: "batches.one", job: "jobs.kinds.job", sweep: "sweeps.one", run: "datasets.run" } as const;
const kindOf = (kind: string) => (kind === "batch" || kind === "job" || kind === "sweep" ? kind : "run");

export function Uses({ dataset, version }: VersionProps) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { page, setPage, query } = useListing();
  return (
    <Loaded query={useUses(dataset.id, version.number, query)}>
      {({ items, count }) =>
        count === 0 ? (
          <Empty icon={IconRoute} color="gray" title={t("datasets.unused")} text={t("datasets.unusedText")} />
        ) : (
          <>
            <DataTable
              items={items}
              rowKey={({ id, number }) => `${id} ${number}`}
              columns={[
                {
                  title: t("common.name"),
                  cell: ({ kind, id, name, number }) => (
                    <TextLink to={number ? to.model(id, number) : to[kindOf(kind)](id)}>{name}</TextLink>
                  ),
                },
                {
                  title: t("common.type"),
                  cell: ({ kind, number }) =>
                    number ? t("datasets.modelVersion", { number }) : t(NOUNS[kindOf(kind)]),
                },
                { title: t("common.state"), cell: ({ state }) => state && <StateBadge state={state as State} /> },
                { title: t("datasets.by"), cell: ({ user }) => <Text>{user}</Text> },
                { title: t("common.created"), align: "right", cell: (use) => <TimeAgo time={use.created_at} /> },
              ]}
            />
            <Pager count={count} page={page} onChange={setPage} />
          </>
        )
      }
    </Loaded>
  );
}
