import { Code, Group, Modal, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { CopyButton } from "@/components/CopyButton";
import { ErrorNote } from "@/components/ErrorNote";
import { Facts } from "@/components/Facts";
import { Loading } from "@/components/Loaded";
import { useCapture } from "@/features/monitoring/api/captures";
import { useFormat } from "@/lib/useFormat";

export function CaptureDialog({ endpointId, id, onClose }: { endpointId: string; id: string; onClose: () => void }) {
  const { t } = useTranslation();
  const format = useFormat();
  const { data, error } = useCapture(endpointId, id);
  return (
    <Modal
      opened
      size={760}
      title={t("captures.one")}
      onClose={onClose}
      closeButtonProps={{ "aria-label": t("common.close") }}
    >
      {data ? (
        <Stack>
          <Text component="div" c="dimmed">
            <Facts>
              {format.dateTime(data.at)}
              {t("common.versionNumber", { number: data.version })}
              {t("captures.statusNumber", { status: data.status })}
            </Facts>
          </Text>
          <Body side="request" body={data.request} size={data.request_size} />
          <Body side="reply" body={data.reply} size={data.reply_size} />
        </Stack>
      ) : error ? (
        <ErrorNote error={error} />
      ) : (
        <Loading />
      )}
    </Modal>
  );
}

function Body({ side, body, size }: { side: "request" | "reply"; body: Schemas["CapturedBody"]; size: number }) {
  const { t } = useTranslation();
  const format = useFormat();
  return (
    <Stack role="group" aria-label={t(`captures.${side}`)} gap={6}>
      <Group gap="xs">
        <Text fw={600}>{t(`captures.${side}`)}</Text>
        <Text component="div" size="xs" c="dimmed" flex={1}>
          <Facts>
            {format.bytes(size)}
            {body.encoding === "base64" && t("captures.binary")}
            {body.is_cut && t("captures.cut")}
          </Facts>
        </Text>
        <CopyButton text={body.content} label={t(`captures.copy.${side}`)} />
      </Group>
      <Code
        block
        tabIndex={0}
        mah={220}
        style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere", overflowY: "auto" }}
      >
        {body.content}
      </Code>
    </Stack>
  );
}
