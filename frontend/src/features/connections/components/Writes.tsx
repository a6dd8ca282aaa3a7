import { Button, Group, Progress, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DataTable } from "@/components/DataTable";
import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { StateBadge } from "@/components/StateBadge";
import { TimeAgo } from "@/components/TimeAgo";
import type { Connection } from "@/features/connections/api/connections";
import { useWrites } from "@/features/connections/api/writes";
import { isActive, useCancelWorkload } from "@/features/workloads/api/workloads";
import { useListing } from "@/lib/listing";
import { useFormat } from "@/lib/useFormat";

import { WriteDialog } from "./WriteDialog";

export function Writes({ connection }: { connection: Connection }) {
  const { t } = useTranslation();
  const format = useFormat();
  const listing = useListing();
  const writes = useWrites(connection.id, listing.query);
  return (
    <Section
      flush
      title={t("writes.title")}
      description={t(connection.writable ? "writes.description" : "writes.readOnly")}
      actions={
        connection.writable && (
          <ForMembers>
            <DialogButton
              variant="light"
              size="xs"
              dialog={(close) => <WriteDialog connection={connection} onClose={close} />}
            >
              {t("writes.new")}
            </DialogButton>
          </ForMembers>
        )
      }
    >
      <Loaded query={writes}>
        {({ items, count }) =>
          count > 0 && (
            <>
              <DataTable
                items={items}
                rowKey={({ id }) => id}
                columns={[
                  { title: t("writes.dataset"), cell: ({ source }) => source },
                  { title: t("writes.destination"), cell: ({ destination }) => destination },
                  { title: t("writes.mode"), cell: ({ mode }) => t(`writes.modes.${mode}`) },
                  { title: t("writes.rows"), align: "right", cell: ({ rows }) => format.count(rows) },
                  { title: t("common.state"), cell: (write) => <Outcome write={write} /> },
                  { title: t("writes.by"), cell: ({ author }) => author },
                  { title: t("common.created"), align: "right", cell: (write) => <TimeAgo time={write.created_at} /> },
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

function Outcome({ write }: { write: Schemas["WriteOut"] }) {
  const { t } = useTranslation();
  const cancel = useCancelWorkload(write.workload_id);
  return (
    <>
      <Group gap="xs" wrap="nowrap">
        <StateBadge state={write.state} />
        {isActive(write) && write.share != null && (
          <Progress w={80} value={100 * write.share} aria-label={t("writes.rows")} />
        )}
        {isActive(write) && (
          <ForMembers>
            <Button variant="subtle" color="red" size="compact-xs" onClick={() => cancel.mutate()}>
              {t("common.cancel")}
            </Button>
          </ForMembers>
        )}
      </Group>
      {write.reason && (
        <Text size="xs" c="dimmed" mt={4}>
          {write.reason}
        </Text>
      )}
    </>
  );
}
