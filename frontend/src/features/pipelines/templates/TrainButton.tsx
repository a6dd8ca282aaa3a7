import type { ButtonProps } from "@mantine/core";
import { IconSparkles } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";

import { TrainDialog } from "./TrainDialog";

/** Makes a ready pipeline from a template and opens it. */
export function TrainButton({ datasetId, ...button }: ButtonProps & { datasetId?: string }) {
  const { t } = useTranslation();
  return (
    <ForMembers>
      <DialogButton
        {...button}
        leftSection={<IconSparkles size={16} />}
        dialog={(close) => <TrainDialog initial={datasetId ?? null} onClose={close} />}
      >
        {t("train.title")}
      </DialogButton>
    </ForMembers>
  );
}
