import { Text } from "@mantine/core";
import { IconPlugConnected, IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useConnections } from "@/features/connections/api/connections";
import { AllowedHosts } from "@/features/connections/components/AllowedHosts";
import { ConnectionDialog } from "@/features/connections/components/ConnectionDialog";
import { KINDS } from "@/features/connections/targets";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function ConnectionsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const connections = useConnections(useProjectId(), listing.query);
  return (
    <Page
      title={t("nav.connections")}
      description={t("connections.description")}
      actions={
        <ForMembers>
          <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <ConnectionDialog onClose={close} />}>
            {t("connections.new")}
          </DialogButton>
        </ForMembers>
      }
    >
      <PagedList
        listing={listing}
        query={connections}
        empty={<Empty icon={IconPlugConnected} title={t("connections.empty")} text={t("connections.emptyText")} />}
        columns={[
          { title: t("common.name"), cell: ({ id, name }) => <TextLink to={to.connection(id)}>{name}</TextLink> },
          { title: t("common.type"), cell: ({ target }) => KINDS[target.kind] },
          {
            title: t("connections.address"),
            cell: ({ address }) => (
              <Text c="dimmed" size="xs" title={address} truncate>
                {address}
              </Text>
            ),
          },
          {
            title: t("connections.use"),
            cell: ({ writable }) => t(writable ? "connections.readWrite" : "connections.readOnly"),
          },
          { title: t("common.created"), align: "right", cell: (each) => <TimeAgo time={each.created_at} /> },
        ]}
      />
      <AllowedHosts />
    </Page>
  );
}
