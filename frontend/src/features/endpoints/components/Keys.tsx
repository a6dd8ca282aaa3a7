import { Code, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { RowAction } from "@/components/RowAction";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import { useKeys, useRevokeKey } from "@/features/endpoints/api/keys";
import { useListing } from "@/lib/listing";

import { LimitDialog, NewKeyDialog } from "./KeyDialogs";

interface Props {
  endpointId: string;
  onCreated: (secret: string) => void;
  onRevoked: (hint: string) => void;
}

export function Keys({ endpointId, onCreated, onRevoked }: Props) {
  const { t } = useTranslation();
  const listing = useListing();
  const keys = useKeys(endpointId, listing.query);
  const revoke = useRevokeKey(endpointId);
  return (
    <Section
      flush
      title={t("keys.title")}
      actions={
        <ForMembers>
          <DialogButton
            size="compact-sm"
            fz="xs"
            variant="default"
            leftSection={<IconPlus size={14} />}
            dialog={(close) => <NewKeyDialog endpointId={endpointId} onCreated={onCreated} onClose={close} />}
          >
            {t("keys.new")}
          </DialogButton>
        </ForMembers>
      }
    >
      <Loaded query={keys}>
        {({ items, count }) =>
          count === 0 ? (
            <Text c="dimmed" px="md" pb="md">
              {t("keys.empty")}
            </Text>
          ) : (
            <>
              <DataTable
                items={items}
                rowKey={(key) => key.id}
                columns={[
                  {
                    title: t("keys.key"),
                    cell: ({ name, hint }) => (
                      <>
                        {name} <Code>{hint}…</Code>
                      </>
                    ),
                  },
                  {
                    title: t("keyLimits.column"),
                    cell: ({ rate_limit: rate }) =>
                      rate === null ? t("hardware.noLimit") : t("keyLimits.rate", { rate }),
                  },
                  { title: t("common.created"), cell: (key) => <TimeAgo time={key.created_at} /> },
                  {
                    title: t("common.actions"),
                    align: "right",
                    cell: (key) => (
                      <ForMembers>
                        <DialogButton
                          variant="subtle"
                          size="compact-xs"
                          dialog={(close) => <LimitDialog endpointId={endpointId} of={key} onClose={close} />}
                        >
                          {t("keyLimits.action")}
                        </DialogButton>
                        <RowAction
                          action={t("common.revoke")}
                          title={t("common.revokeQuestion", { name: key.name })}
                          text={t("common.revokeText")}
                          onConfirm={() => revoke.mutate(key.id, { onSuccess: () => onRevoked(key.hint) })}
                        />
                      </ForMembers>
                    ),
                  },
                ]}
              />
              <Pager count={count} page={listing.page} onChange={listing.setPage} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
