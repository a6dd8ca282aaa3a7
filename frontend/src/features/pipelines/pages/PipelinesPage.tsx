import { IconPlus, IconSitemap } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useDeletePipeline, usePipelines } from "@/features/pipelines/api/pipelines";
import { NewPipelineDialog } from "@/features/pipelines/components/NewPipelineDialog";
import { TrainButton } from "@/features/pipelines/templates/TrainButton";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function PipelinesPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const pipelines = usePipelines(useProjectId(), listing.query);
  const remove = useDeletePipeline();
  return (
    <Page
      title={t("nav.pipelines")}
      description={t("pipelines.description")}
      actions={
        <ForMembers>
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
              <ForMembers>
                <RowAction
                  action={t("common.delete")}
                  title={t("common.deleteQuestion", { name })}
                  text={t("pipelines.deleteText")}
                  onConfirm={() => remove.mutate(id)}
                />
              </ForMembers>
            ),
          },
        ]}
      />
    </Page>
  );
}
