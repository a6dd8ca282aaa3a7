import { Button } from "@mantine/core";
import { IconGridDots } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { useProjectPaths } from "@/lib/route";

/** A sweep takes what the server holds, so its form opens once the draft is stored. */
export function SweepButton({ pipelineId, save }: { pipelineId: string; save: () => Promise<void> }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const saving = useMutation({ mutationFn: save });
  return (
    <Button
      variant="default"
      flex="none"
      px="sm"
      leftSection={<IconGridDots size={16} />}
      loading={saving.isPending}
      onClick={() =>
        saving.mutate(undefined, { onSuccess: () => void navigate(to.newSweep({ pipeline: pipelineId })) })
      }
    >
      {t("sweeps.one")}
    </Button>
  );
}
