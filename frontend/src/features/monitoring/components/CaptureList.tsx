import { Anchor, Badge, Button, Checkbox, Group } from "@mantine/core";
import { IconDownload, IconInbox } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { confirm } from "@/components/confirm";
import { DataTable } from "@/components/DataTable";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { capturesAddress, useCaptures, useDeleteCaptures } from "@/features/monitoring/api/captures";
import { useParameters } from "@/lib/choice";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

import { CaptureDialog } from "./CaptureDialog";

const PROTOCOLS: Record<string, string> = { plain: "REST", v2: "v2 REST", grpc: "v2 gRPC", tensorflow: "TF Serving" };

export function CaptureList({ endpoint }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  const format = useFormat();
  const [params, update] = useParameters();
  const [errors, open] = [params.has("errors"), params.get("request")];
  const listing = useListing();
  const query = useCaptures(endpoint.id, { errors, limit: listing.query.limit, offset: listing.query.offset });
  const remove = useDeleteCaptures(endpoint.id);
  const question = {
    title: t("captures.deleteQuestion"),
    text: t("captures.deleteText"),
    action: t("common.delete"),
    onConfirm: () => remove.mutate(),
  };
  const why = errors ? "noErrors" : endpoint.capture_percent > 0 ? "noneYet" : "off";
  const small = { size: "compact-sm", fz: "xs", variant: "default" } as const;
  return (
    <Loaded query={query}>
      {({ items, count }) => (
        <>
          {(count > 0 || errors || query.isPlaceholderData) && (
            <Group gap="xs" px="md" py={6}>
              <Checkbox
                mr="auto"
                label={t("captures.onlyErrors")}
                checked={errors}
                onChange={({ target }) => update({ errors: target.checked ? "1" : null, page: null })}
              />
              <Button
                {...small}
                component="a"
                download
                href={capturesAddress(endpoint.id, errors)}
                leftSection={<IconDownload size={14} />}
              >
                {t("captures.download")}
              </Button>
              <Button {...small} onClick={() => confirm(question)}>
                {t("captures.delete")}
              </Button>
            </Group>
          )}
          {count === 0 ? (
            <Empty icon={IconInbox} title={t("captures.empty")} text={t(`captures.why.${why}`)} />
          ) : (
            <DataTable
              items={items}
              rowKey={(item) => item.id}
              columns={[
                {
                  title: t("captures.time"),
                  cell: ({ id, at }) => (
                    <Anchor component="button" onClick={() => update({ request: id })}>
                      {format.dateTime(at)}
                    </Anchor>
                  ),
                },
                { title: t("common.version"), cell: (item) => item.version },
                { title: t("captures.protocol"), cell: ({ protocol }) => PROTOCOLS[protocol] ?? protocol },
                {
                  title: t("captures.status"),
                  cell: ({ status }) => (
                    <Badge variant="light" color={status >= 500 ? "red" : status >= 400 ? "orange" : "teal"}>
                      {status}
                    </Badge>
                  ),
                },
                {
                  title: t("monitoring.latency.title"),
                  align: "right",
                  cell: ({ seconds }) => t("monitoring.ms", { value: format.measure(Math.round(seconds * 1e4) / 10) }),
                },
                { title: t("captures.request"), align: "right", cell: (item) => format.bytes(item.request_size) },
                { title: t("captures.reply"), align: "right", cell: (item) => format.bytes(item.reply_size) },
              ]}
            />
          )}
          <Pager count={count} page={listing.page} onChange={listing.setPage} />
          {open && <CaptureDialog endpointId={endpoint.id} id={open} onClose={() => update({ request: null })} />}
        </>
      )}
    </Loaded>
  );
}
