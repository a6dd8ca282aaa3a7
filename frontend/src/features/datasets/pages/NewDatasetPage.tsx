import { Alert, Stack, Title } from "@mantine/core";
import { IconPlayerPause } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate, useSearchParams } from "react-router";

import { ErrorNote } from "@/components/ErrorNote";
import { Loading } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { useDiscardUpload, useUploads } from "@/features/datasets/api/uploads";
import { Samples } from "@/features/datasets/components/Samples";
import { DropArea } from "@/features/datasets/components/upload/DropArea";
import { Review } from "@/features/datasets/components/upload/Review";
import type { Kinds } from "@/features/datasets/kinds";
import type { Payload } from "@/features/datasets/transfer/payload";
import { useTransfer } from "@/features/datasets/transfer/useTransfer";
import { useProjectId, useProjectPaths } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

interface Props {
  kinds: Kinds;
  /** Buttons for sources that other features offer. */
  otherSources?: ReactNode;
}

/** `?name=` adds a version to that dataset. `?upload=` is the upload in hand, so that a reload finds it again. */
export function NewDatasetPage({ kinds, otherSources }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const [params] = useSearchParams();
  const [name, uploadId] = [params.get("name"), params.get("upload")];
  const { transfer, start, stop } = useTransfer(useProjectId());
  const uploads = useUploads(useProjectId());
  const discard = useDiscardUpload();

  const earlier = uploads.data?.items.find(({ id }) => id === uploadId);
  const upload = transfer ? transfer.upload : earlier?.received === earlier?.size ? earlier : undefined;
  const show = (id: string | null) => void navigate(to.upload({ name, upload: id }), { replace: true });
  const send = (payload: Payload) => void start(payload, show);

  function cancel(id: string) {
    stop();
    show(null);
    discard.mutate(id);
  }

  function body() {
    if (upload) {
      return (
        <Review
          key={upload.id}
          upload={upload}
          transfer={transfer ?? undefined}
          name={name}
          kinds={kinds}
          onRetry={() => transfer && send(transfer.payload)}
          onCancel={() => cancel(upload.id)}
        />
      );
    }
    if (transfer ? !transfer.error : uploadId && uploads.isPending) return <Loading />;
    return (
      <>
        <ErrorNote error={transfer?.error ?? null} />
        {earlier && (
          <Alert
            role="status"
            icon={<IconPlayerPause size={18} />}
            title={t("upload.paused", { name: earlier.filename })}
          >
            {t("upload.pausedText", { sent: format.bytes(earlier.received), size: format.bytes(earlier.size) })}
          </Alert>
        )}
        <DropArea onChosen={send}>{otherSources}</DropArea>
        {!name && !earlier && (
          <Stack gap="sm">
            <Title order={2}>{t("upload.samples")}</Title>
            <Samples onAdded={({ id }) => void navigate(to.dataset(id))} />
          </Stack>
        )}
      </>
    );
  }

  return (
    <Page
      title={name ? t("upload.versionOf", { name }) : t("datasets.add")}
      description={t(upload ? "upload.reviewText" : name ? "upload.versionText" : "upload.description")}
      parent={{ label: t("nav.datasets"), to: to.datasets }}
    >
      {body()}
    </Page>
  );
}
