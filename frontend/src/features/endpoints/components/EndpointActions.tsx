import { Button } from "@mantine/core";
import { IconPlayerPlay, IconPlayerStop, IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { confirm } from "@/components/confirm";
import { ForMembers } from "@/components/ForMembers";
import { type Endpoint, useDeleteEndpoint, useSwitchEndpoint } from "@/features/endpoints/api/endpoints";
import { useProjectPaths } from "@/lib/route";

export function EndpointActions({ endpoint: { id, name, state, serving_version } }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const change = useSwitchEndpoint(id);
  const remove = useDeleteEndpoint(id);

  const askToStop = () =>
    confirm({
      title: t("endpoints.stopQuestion", { name }),
      text: t("endpoints.stopText"),
      action: t("endpoints.stop"),
      onConfirm: () => change.mutate("stop"),
    });
  const askToDelete = () =>
    confirm({
      title: t("common.deleteQuestion", { name }),
      text: t("endpoints.deleteText"),
      action: t("common.delete"),
      onConfirm: () => remove.mutate(undefined, { onSuccess: () => void navigate(to.endpoints) }),
    });

  const down = state === "stopped" || state === "failed";
  // After a failed update the older version still answers, and can be stopped.
  const stoppable = !down || (state === "failed" && serving_version !== null);
  return (
    <ForMembers>
      <Button variant="default" leftSection={<IconTrash size={16} />} loading={remove.isPending} onClick={askToDelete}>
        {t("common.delete")}
      </Button>
      {stoppable && (
        <Button
          variant="default"
          leftSection={<IconPlayerStop size={16} />}
          loading={change.isPending}
          onClick={askToStop}
        >
          {t("endpoints.stop")}
        </Button>
      )}
      {down && (
        <Button
          leftSection={<IconPlayerPlay size={16} />}
          loading={change.isPending}
          onClick={() => change.mutate("start")}
        >
          {t("endpoints.start")}
        </Button>
      )}
    </ForMembers>
  );
}
