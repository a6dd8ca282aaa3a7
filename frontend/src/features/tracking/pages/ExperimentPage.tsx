import { Menu } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconCalendarTime } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import {
  type Experiment,
  useChangeExperiment,
  useDeleteExperiment,
  useExperiment,
  useRestoreExperiment,
} from "@/features/tracking/api/experiments";
import { ManageMenu } from "@/features/tracking/components/ManageMenu";
import { RetentionDialog } from "@/features/tracking/components/RetentionDialog";
import { RunBrowser } from "@/features/tracking/components/RunBrowser";
import { TrashNote } from "@/features/tracking/components/TrashNote";
import { useProjectPaths, useRouteParam } from "@/lib/route";

export function ExperimentPage() {
  return (
    <Loaded query={useExperiment(useRouteParam("experimentId"))} page>
      {(experiment) => <ExperimentView key={experiment.id} experiment={experiment} />}
    </Loaded>
  );
}

function ExperimentView({ experiment }: { experiment: Experiment }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const change = useChangeExperiment(experiment.id);
  const restore = useRestoreExperiment(experiment.id);
  const [retaining, retention] = useDisclosure();
  const remove = useDeleteExperiment(experiment.id);
  const erase = (forGood: boolean) => remove.mutate(forGood, { onSuccess: () => void navigate(to.experiments) });
  const days = experiment.retention_days ?? experiment.site_retention_days;
  return (
    <Page
      title={experiment.name}
      description={days > 0 && t("tracking.retained", { count: days })}
      parent={{ label: t("nav.experiments"), to: to.experiments }}
      actions={
        !experiment.deleted_at && (
          <ManageMenu
            name={experiment.name}
            renaming={change}
            onRename={(name, onSuccess) => change.mutate({ name }, { onSuccess })}
            onDelete={() => erase(false)}
          >
            <Menu.Item leftSection={<IconCalendarTime size={15} />} onClick={retention.open}>
              {t("tracking.retention")}
            </Menu.Item>
          </ManageMenu>
        )
      }
    >
      {experiment.deleted_at ? (
        <TrashNote name={experiment.name} onRestore={() => restore.mutate()} onErase={() => erase(true)} />
      ) : (
        <RunBrowser experiment={experiment} />
      )}
      {retaining && <RetentionDialog experiment={experiment} onClose={retention.close} />}
    </Page>
  );
}
