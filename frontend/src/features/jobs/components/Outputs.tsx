import { Anchor, Modal, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { type Column, DataTable } from "@/components/DataTable";
import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { SearchBox } from "@/components/PagedList";
import { Pager } from "@/components/Pager";
import { RowAction } from "@/components/RowAction";
import { Section } from "@/components/Section";
import { FileView, VIEWABLE } from "@/features/files/components/FileView";
import { outputsUrl, outputUrl, useDeleteOutputs, useOutputs } from "@/features/jobs/api/jobs";
import { RegisterOutputButton } from "@/features/registering/components/RegisterOutputButton";
import { isActive, type Workload } from "@/features/workloads/api/workloads";
import { PAGE_SIZE, useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

import { DownloadButton } from "./CodeBrowser";

export function Outputs({ job }: { job: Workload }) {
  const { t } = useTranslation();
  const format = useFormat();
  const listing = useListing();
  const outputs = useOutputs(job.id, job.state, listing.query);
  const remove = useDeleteOutputs(job.id);
  const total = outputs.data?.count ?? 0;
  const searched = Boolean(listing.search || listing.query.search || outputs.isPlaceholderData);
  const actions = (
    <>
      <RegisterOutputButton jobId={job.id} variant="subtle" size="compact-xs" />
      <DownloadButton url={outputsUrl(job.id)} label={t("jobs.downloadAll")} />
      <ForMembers>
        <RowAction
          title={t("jobs.deleteOutputs")}
          text={t("jobs.deleteOutputsText")}
          action={t("common.delete")}
          onConfirm={() => remove.mutate()}
        />
      </ForMembers>
    </>
  );
  const columns: Column<Schemas["OutputOut"]>[] = [
    {
      title: t("jobs.file"),
      cell: ({ path }) => (
        <Anchor href={outputUrl(job.id, path)} download fw={540} style={{ overflowWrap: "anywhere" }}>
          {path}
        </Anchor>
      ),
    },
    { title: t("jobs.size"), align: "right", width: 110, cell: ({ size }) => format.bytes(size) },
  ];
  if (outputs.data?.items.some(({ path }) => VIEWABLE.test(path))) {
    columns.push({
      title: t("common.actions"),
      align: "right",
      width: 90,
      cell: ({ path }) => VIEWABLE.test(path) && <ViewButton url={outputUrl(job.id, path)} path={path} />,
    });
  }
  const absence = listing.search ? "list.noMatch" : isActive(job) ? "jobs.outputsLater" : "jobs.noOutputs";
  return (
    <Section flush title={t("jobs.outputs")} actions={total ? actions : undefined}>
      {(total > PAGE_SIZE || (searched && !isActive(job))) && (
        <Text component="div" px="md" pb="xs">
          <SearchBox listing={listing} />
        </Text>
      )}
      <Loaded query={outputs}>
        {({ items, count }) =>
          count ? (
            <>
              <DataTable items={items} rowKey={({ path }) => path} columns={columns} />
              <Pager count={count} page={listing.page} onChange={listing.setPage} />
            </>
          ) : (
            <Text c="dimmed" px="md" pb="md">
              {t(absence)}
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}

function ViewButton({ url, path }: { url: string; path: string }) {
  const { t } = useTranslation();
  return (
    <DialogButton
      variant="subtle"
      size="compact-xs"
      dialog={(close) => (
        <Modal opened size={900} title={path} onClose={close} closeButtonProps={{ "aria-label": t("common.close") }}>
          <FileView url={url} />
        </Modal>
      )}
    >
      {t("jobs.view")}
    </DialogButton>
  );
}
