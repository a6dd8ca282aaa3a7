import { Badge, Group, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { TimeAgo } from "@/components/TimeAgo";
import { useEnvironments } from "@/features/environments/api/environments";
import { EnvironmentBadge } from "@/features/environments/components/EnvironmentBadge";
import { EnvironmentDialog } from "@/features/environments/components/EnvironmentDialog";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function EnvironmentsPage() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const environments = useEnvironments(useProjectId(), listing.query);
  return (
    <Page
      title={t("nav.environments")}
      description={t("environments.description")}
      actions={
        <ForMembers>
          <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <EnvironmentDialog onClose={close} />}>
            {t("environments.new")}
          </DialogButton>
        </ForMembers>
      }
    >
      <PagedList
        listing={listing}
        query={environments}
        columns={[
          {
            title: t("common.name"),
            cell: ({ id, name, preset }) => (
              <Group gap="xs" wrap="nowrap">
                <TextLink to={to.environment(id)}>{name}</TextLink>
                {preset && (
                  <Badge color="gray" variant="outline" size="sm" flex="none">
                    {t("environments.preset")}
                  </Badge>
                )}
              </Group>
            ),
          },
          {
            title: t("environments.requirements"),
            cell: ({ requirements }) => (
              <Text c="dimmed" size="xs" title={requirements.join("\n")} truncate>
                {requirements.join(", ") || t("environments.onlyPython")}
              </Text>
            ),
          },
          { title: t("common.state"), cell: ({ state }) => <EnvironmentBadge state={state} /> },
          { title: t("environments.packages"), align: "right", cell: ({ lock }) => lock?.versions?.length ?? "–" },
          {
            title: t("environments.lockedAt"),
            align: "right",
            cell: ({ lock }) => (lock?.locked_at ? <TimeAgo time={lock.locked_at} /> : "–"),
          },
        ]}
      />
    </Page>
  );
}
