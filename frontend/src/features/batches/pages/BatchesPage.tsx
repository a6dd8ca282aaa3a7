import { Group, Text } from "@mantine/core";
import { IconTablePlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { StateBadge } from "@/components/StateBadge";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useBatches } from "@/features/batches/api/batches";
import { StartButton } from "@/features/batches/components/StartButton";
import { VersionLink } from "@/features/batches/components/VersionLink";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

export function BatchesPage() {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const listing = useListing();
  const batches = useBatches(useProjectId(), listing.query);
  return (
    <Page title={t("batches.title")} description={t("batches.description")} actions={<StartButton />}>
      <PagedList
        listing={listing}
        query={batches}
        empty={<Empty icon={IconTablePlus} title={t("batches.empty")} text={t("batches.emptyText")} />}
        columns={[
          { title: t("common.name"), cell: ({ id, name }) => <TextLink to={to.batch(id)}>{name}</TextLink> },
          {
            title: t("common.state"),
            cell: ({ state, share }) => (
              <Group gap="xs" wrap="nowrap">
                <StateBadge state={state} />
                {state === "running" && share !== null && <Text size="xs">{format.percent(share)}</Text>}
              </Group>
            ),
          },
          { title: t("batches.model"), cell: ({ model }) => <VersionLink of="model" link={model} /> },
          { title: t("batches.dataset"), cell: ({ dataset }) => <VersionLink of="dataset" link={dataset} /> },
          { title: t("batches.size"), align: "right", cell: ({ rows }) => t("datasets.rowCount", { count: rows }) },
          { title: t("common.created"), align: "right", cell: (batch) => <TimeAgo time={batch.created_at} /> },
        ]}
      />
    </Page>
  );
}
