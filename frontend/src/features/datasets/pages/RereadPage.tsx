import { Button } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { Page } from "@/components/Page";
import { useReread } from "@/features/datasets/api/imports";
import { useOriginalPreview } from "@/features/datasets/api/uploads";
import { LoadedVersion } from "@/features/datasets/components/LoadedVersion";
import { Reading } from "@/features/datasets/components/upload/Reading";
import { useOpenImport } from "@/features/datasets/components/upload/useOpenImport";
import type { Kinds, Options, VersionProps } from "@/features/datasets/kinds";
import { useProjectPaths } from "@/lib/route";

export function RereadPage({ kinds }: { kinds: Kinds }) {
  return <LoadedVersion>{(found) => <Reread {...found} kinds={kinds} />}</LoadedVersion>;
}

function Reread({ dataset, version, kinds }: VersionProps & { kinds: Kinds }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const [options, setOptions] = useState<Options>(version.options);
  const preview = useOriginalPreview(dataset.id, version.number, options);
  const reread = useReread(dataset.id, version.number);
  const open = useOpenImport();
  return (
    <Page
      title={t("reading.again", { name: version.filename })}
      description={t("reading.againText", { number: version.number })}
      parent={{ label: dataset.name, to: to.dataset(dataset.id, version.number) }}
      actions={
        <Button
          loading={reread.isPending}
          disabled={preview.isError}
          onClick={() => reread.mutate(options, { onSuccess: open })}
        >
          {t("upload.addVersion")}
        </Button>
      }
    >
      <ErrorNote error={reread.error} />
      <Reading query={preview} kinds={kinds} options={options} onChange={setOptions} />
    </Page>
  );
}
