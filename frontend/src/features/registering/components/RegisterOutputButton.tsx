import { Button, type ButtonProps } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { ForMembers } from "@/components/ForMembers";
import { useProjectPaths } from "@/lib/route";

type Props = Pick<ButtonProps, "variant" | "size"> & ({ jobId: string } | { trackedRunId: string });

export function RegisterOutputButton({ variant = "default", size, ...source }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const query = new URLSearchParams("jobId" in source ? { job: source.jobId } : { run: source.trackedRunId });
  return (
    <ForMembers>
      <Button component={Link} to={`${to.models}/register?${query}`} variant={variant} size={size}>
        {t("modelImport.title")}
      </Button>
    </ForMembers>
  );
}
