import { Anchor, Button, Code, Image, Modal, Stack, Text } from "@mantine/core";
import { IconDownload, IconFiles } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { PagedList } from "@/components/PagedList";
import { artifactUrl, useArtifacts, usePreview } from "@/features/tracking/api/artifacts";
import type { TrackedRunDetail } from "@/features/tracking/api/runs";
import { useParameters } from "@/lib/choice";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

export function Artifacts({ run }: { run: TrackedRunDetail }) {
  const { t } = useTranslation();
  const format = useFormat();
  const listing = useListing();
  const [params, update] = useParameters();
  const open = params.get("file");
  return (
    <>
      <PagedList
        listing={listing}
        query={useArtifacts(run.id, listing.query, run.artifacts)}
        searchHint={t("tracking.findFile")}
        empty={<Empty icon={IconFiles} color="gray" title={t("tracking.noFiles")} text={t("tracking.noFilesText")} />}
        columns={[
          {
            title: t("tracking.file"),
            cell: ({ path }) => (
              <Anchor component="button" ta="left" fw={540} onClick={() => update({ file: path })}>
                {path}
              </Anchor>
            ),
          },
          { title: t("tracking.size"), align: "right", cell: ({ size }) => format.bytes(size) },
          {
            title: t("common.actions"),
            align: "right",
            width: 120,
            cell: ({ path }) => (
              <Anchor href={artifactUrl(run.id, path)} download aria-label={t("tracking.downloadFile", { path })}>
                {t("tracking.download")}
              </Anchor>
            ),
          },
        ]}
      />
      {open && <Preview runId={run.id} path={open} onClose={() => update({ file: null })} />}
    </>
  );
}

/** Markup, SVG included, is shown as text. Only what the server has recognised as a bitmap is shown as a picture. */
function Preview({ runId, path, onClose }: { runId: string; path: string; onClose: () => void }) {
  const { t } = useTranslation();
  const format = useFormat();
  return (
    <Modal opened size={900} title={path} onClose={onClose} closeButtonProps={{ "aria-label": t("common.close") }}>
      <Loaded query={usePreview(runId, path)}>
        {({ kind, text, cut, size }) => (
          <Stack gap="sm">
            {kind === "image" && <Image src={artifactUrl(runId, path)} alt={path} mah="60vh" fit="scale-down" />}
            {kind === "text" && (
              <Code block mah="60vh" tabIndex={0}>
                {text}
              </Code>
            )}
            {(kind === "other" || cut) && <Text c="dimmed">{t(cut ? "tracking.cut" : "tracking.noPreview")}</Text>}
            <Button
              component="a"
              href={artifactUrl(runId, path)}
              download
              variant="default"
              ml="auto"
              leftSection={<IconDownload size={15} />}
            >
              {t("tracking.download")} ({format.bytes(size)})
            </Button>
          </Stack>
        )}
      </Loaded>
    </Modal>
  );
}
