import { Badge, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import { useEvents } from "@/features/endpoints/api/rollouts";
import { useListing } from "@/lib/listing";

const COLOURS: Partial<Record<Schemas["EndpointEventOut"]["kind"], string>> = {
  deployed: "blue",
  promoted: "blue",
  trial: "orange",
  live: "teal",
  rolled_back: "red",
  failed: "red",
};

export function History({ endpointId }: { endpointId: string }) {
  const { t } = useTranslation();
  const listing = useListing();
  return (
    <Section flush title={t("rollout.history")}>
      <Loaded query={useEvents(endpointId, listing.query)}>
        {({ items, count }) =>
          count === 0 ? (
            <Text c="dimmed" px="md" pb="md">
              {t("rollout.noHistory")}
            </Text>
          ) : (
            <>
              <DataTable
                items={items}
                rowKey={(event) => event.id}
                columns={[
                  { title: t("rollout.when"), width: 130, cell: ({ at }) => <TimeAgo time={at} /> },
                  {
                    title: t("rollout.event"),
                    width: 130,
                    cell: ({ kind }) => (
                      <Badge color={COLOURS[kind] ?? "gray"} miw="max-content">
                        {t(`rollout.events.${kind}`)}
                      </Badge>
                    ),
                  },
                  { title: t("rollout.why"), cell: ({ text }) => text },
                  {
                    title: t("rollout.who"),
                    width: 120,
                    cell: ({ user }) => user ?? <Text c="dimmed">{t("rollout.automatic")}</Text>,
                  },
                ]}
              />
              <Pager count={count} page={listing.page} onChange={listing.setPage} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
