import type { ButtonProps } from "@mantine/core";
import { IconTablePlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";

import { type Preset, StartDialog } from "./StartDialog";

export function StartButton({ preset, variant }: { preset?: Preset } & Pick<ButtonProps, "variant">) {
  const { t } = useTranslation();
  return (
    <ForMembers>
      <DialogButton
        variant={variant}
        leftSection={<IconTablePlus size={16} />}
        dialog={(close) => <StartDialog preset={preset} onClose={close} />}
      >
        {t("batches.start")}
      </DialogButton>
    </ForMembers>
  );
}
