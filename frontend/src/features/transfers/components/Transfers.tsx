import { Badge, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { ErrorNote } from "@/components/ErrorNote";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { type Transfer, useTransfers } from "@/features/transfers/api/transfers";
import { useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

const COLOURS = { done: "teal", writing: "blue", unchanged: "gray", unknown: "red" };

/** What a run read from connections, wrote to them and saved as datasets. Nothing, if it did none of these. */
export function Transfers({ run }: { run: { id: string; state: string } }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { data, error } = useTransfers(run.id, run.state);
  if (!data?.length) return <ErrorNote error={error} />;
  return (
    <Section title={t("transfers.title")} flush>
      <DataTable
        items={data}
        rowKey={({ node }) => node}
        columns={[
          { title: t("transfers.action"), cell: ({ action }) => t(`transfers.actions.${action}`) },
          { title: t("transfers.place"), cell: (each) => <Place transfer={each} /> },
          { title: t("transfers.rows"), align: "right", cell: ({ rows }) => format.count(rows) },
          {
            title: t("common.state"),
            align: "right",
            cell: ({ state }) => (
              <Badge color={COLOURS[state]} miw="max-content">
                {t(`transfers.states.${state}`)}
              </Badge>
            ),
          },
        ]}
      />
    </Section>
  );
}

function Place({ transfer: { place, selection, dataset_id, version } }: { transfer: Transfer }) {
  const to = useProjectPaths();
  if (dataset_id && version) return <TextLink to={to.dataset(dataset_id, version)}>{`${place} v${version}`}</TextLink>;
  return (
    <>
      {place}
      <Text size="xs" c="dimmed" ff="monospace" lineClamp={3} title={selection}>
        {selection}
      </Text>
    </>
  );
}
