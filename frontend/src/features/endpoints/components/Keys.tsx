import { Code, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { NameDialog } from "@/components/NameDialog";
import { Pager } from "@/components/Pager";
import { RowAction } from "@/components/RowAction";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import { useCreateKey, useKeys, useRevokeKey } from "@/features/endpoints/api/keys";
import { useListing } from "@/lib/listing";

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
                  { title: t("common.created"), cell: (key) => <TimeAgo time={key.created_at} /> },
                  {
                    title: t("common.actions"),
                    align: "right",
                    cell: ({ id, name, hint }) => (
                      <ForMembers>
                        <RowAction
                          action={t("common.revoke")}
                          title={t("common.revokeQuestion", { name })}
                          text={t("common.revokeText")}
                          onConfirm={() => revoke.mutate(id, { onSuccess: () => onRevoked(hint) })}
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

function NewKeyDialog({ endpointId, onCreated, onClose }: Omit<Props, "onRevoked"> & { onClose: () => void }) {
  const { t } = useTranslation();
  const create = useCreateKey(endpointId);

  function finish({ secret }: { secret: string }) {
    onCreated(secret);
    onClose();
  }

  return (
    <NameDialog
      title={t("keys.new")}
      text={t("keys.newText")}
      submit={t("common.create")}
      request={create}
      onClose={onClose}
      onSubmit={(name) => create.mutate(name, { onSuccess: finish })}
    />
  );
}
