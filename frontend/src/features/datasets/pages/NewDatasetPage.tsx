import { Stack, Title } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { Page } from "@/components/Page";
import { Samples } from "@/features/datasets/components/Samples";
import { Uploader } from "@/features/datasets/components/Uploader";
import { useProjectPaths } from "@/lib/route";

export function NewDatasetPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const open = ({ id }: { id: string }) => void navigate(to.dataset(id));
  return (
    <Page
      title={t("datasets.add")}
      description={t("upload.description")}
      parent={{ label: t("nav.datasets"), to: to.datasets }}
    >
      <Uploader onAdded={open} />
      <Stack gap="sm">
        <Title order={2}>{t("upload.samples")}</Title>
        <Samples onAdded={open} />
      </Stack>
    </Page>
  );
}
