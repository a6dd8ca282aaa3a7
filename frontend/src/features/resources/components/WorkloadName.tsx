import { Text } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { TextLink } from "@/components/TextLink";
import { useAmounts } from "@/features/resources/useAmounts";
import { projectPaths } from "@/lib/paths";

export interface Named {
  id: string;
  kind: string;
  owner: string;
  /** Each is null where the user may not know it. */
  name: string | null;
  project_id: string | null;
}

function address({ id, kind }: Named, project: string): string {
  const to = projectPaths(project);
  return { run: to.run(id), job: to.job(id), notebook: to.notebook(id), replica: to.endpoints }[kind] ?? to.home;
}

/** A workload's name, which is a link if the user can open its project, above its kind and its owner. */
export function WorkloadName({ workload }: { workload: Named }) {
  const { t } = useTranslation();
  const { kind } = useAmounts();
  const { name, project_id } = workload;
  return (
    <div style={{ overflowWrap: "anywhere" }}>
      {name === null ? (
        <Text c="dimmed">
          <IconLock size={13} style={{ verticalAlign: -1 }} /> {t("resources.private")}
        </Text>
      ) : (
        <Text fw={540} lineClamp={2}>
          {project_id ? <TextLink to={address(workload, project_id)}>{name}</TextLink> : name}
        </Text>
      )}
      <Text size="xs" c="dimmed">
        {kind(workload.kind)} · {workload.owner}
      </Text>
    </div>
  );
}
