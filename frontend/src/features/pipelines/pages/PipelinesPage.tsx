import { Button, Group } from "@mantine/core";
import { IconFileImport, IconPlus, IconSitemap } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { pipelineFileUrl } from "@/features/pipelines/api/files";
import { useDeletePipeline, useDuplicatePipeline, usePipelines } from "@/features/pipelines/api/pipelines";
import { ImportDialog } from "@/features/pipelines/components/ImportDialog";
import { NewPipelineDialog } from "@/features/pipelines/components/NewPipelineDialog";
import { TrainButton } from "@/features/pipelines/templates/TrainButton";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

const ACTION = { variant: "subtle", size: "compact-xs" } as const;

export function PipelinesPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const pipelines = usePipelines(useProjectId(), listing.query);
  const remove = useDeletePipeline();
  const duplicate = useDuplicatePipeline();
  return (
    <Page
      title={t("nav.pipelines")}
      description={t("pipelines.description")}
      actions={
        <ForMembers>
          <DialogButton
            variant="default"
            leftSection={<IconFileImport size={16} />}
            dialog={(close) => <ImportDialog onClose={close} />}
          >
            {t("files.import")}
          </DialogButton>
          <DialogButton
            variant="default"
            leftSection={<IconPlus size={16} />}
            dialog={(close) => <NewPipelineDialog onClose={close} />}
          >
            {t("pipelines.blank")}
          </DialogButton>
          <TrainButton />
        </ForMembers>
      }
    >
      <PagedList
        listing={listing}
        query={pipelines}
        empty={<Empty icon={IconSitemap} title={t("pipelines.empty")} text={t("pipelines.emptyText")} />}
        columns={[
          { title: t("common.name"), cell: ({ id, name }) => <TextLink to={to.pipeline(id)}>{name}</TextLink> },
          { title: t("nav.runs"), cell: ({ id }) => <TextLink to={to.runsOf(id)}>{t("pipelines.runs")}</TextLink> },
          { title: t("common.updated"), cell: (pipeline) => <TimeAgo time={pipeline.updated_at} /> },
          { title: t("common.created"), cell: (pipeline) => <TimeAgo time={pipeline.created_at} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: ({ id, name }) => (
              <Group gap={2} justify="flex-end" wrap="nowrap">
                <Button {...ACTION} component="a" href={pipelineFileUrl(id)} download>
                  {t("files.export")}
                </Button>
                <ForMembers>
                  <Button
                    {...ACTION}
                    disabled={duplicate.isPending}
                    onClick={() => duplicate.mutate({ id, name: t("editor.copyName", { name: name.slice(0, 90) }) })}
                  >
                    {t("files.duplicate")}
                  </Button>
                  <RowAction
                    action={t("common.delete")}
                    title={t("common.deleteQuestion", { name })}
                    text={t("pipelines.deleteText")}
                    onConfirm={() => remove.mutate(id)}
                  />
                </ForMembers>
              </Group>
            ),
          },
        ]}
      />
    </Page>
  );
}
