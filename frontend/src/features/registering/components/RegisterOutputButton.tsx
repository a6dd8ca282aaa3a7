import { Button, type ButtonProps } from "@mantine/core";
import { IconCubePlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { ForMembers } from "@/components/ForMembers";
import { useProjectPaths } from "@/lib/route";

type Props = Pick<ButtonProps, "variant" | "size"> & ({ jobId: string } | { trackedRunId: string });

export function RegisterOutputButton({ variant = "default", size, ...source }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const address = to.registerModel("jobId" in source ? { job: source.jobId } : { run: source.trackedRunId });
  return (
    <ForMembers>
      <Button component={Link} to={address} variant={variant} size={size} leftSection={<IconCubePlus size={16} />}>
        {t("registering.title")}
      </Button>
    </ForMembers>
  );
}
