import { Anchor, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { RowAction } from "@/components/RowAction";
import { Section } from "@/components/Section";
import { outputUrl, useDeleteOutputs, useOutputs } from "@/features/jobs/api/jobs";
import { isActive, type Workload } from "@/features/workloads/api/workloads";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

export function Outputs({ job }: { job: Workload }) {
  const { t } = useTranslation();
  const format = useFormat();
  const listing = useListing();
  const outputs = useOutputs(job.id, job.state, listing.query);
  const remove = useDeleteOutputs(job.id);
  const deletion = (
    <ForMembers>
      <RowAction
        title={t("jobs.deleteOutputs")}
        text={t("jobs.deleteOutputsText")}
        action={t("common.delete")}
        onConfirm={() => remove.mutate()}
      />
    </ForMembers>
  );
  return (
    <Section flush title={t("jobs.outputs")} actions={outputs.data?.count ? deletion : undefined}>
      <Loaded query={outputs}>
        {({ items, count }) =>
          count ? (
            <>
              <DataTable
                items={items}
                rowKey={({ path }) => path}
                columns={[
                  {
                    title: t("jobs.file"),
                    cell: ({ path }) => (
                      <Anchor href={outputUrl(job.id, path)} download fw={540}>
                        {path}
                      </Anchor>
                    ),
                  },
                  { title: t("jobs.size"), align: "right", cell: ({ size }) => format.bytes(size) },
                ]}
              />
              <Pager count={count} page={listing.page} onChange={listing.setPage} />
            </>
          ) : (
            <Text c="dimmed" px="md" pb="md">
              {t(isActive(job) ? "jobs.outputsLater" : "jobs.noOutputs")}
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}
