import { Code, Group, Text } from "@mantine/core";
import { IconKey, IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { TimeAgo } from "@/components/TimeAgo";
import { type StoredSecret, useDeleteSecret, useSecrets } from "@/features/secrets/api/secrets";
import { SecretDialog } from "@/features/secrets/components/SecretDialog";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function SecretsPage() {
  const { t } = useTranslation();
  const project = useProjectId();
  const listing = useListing();
  return (
    <Page
      title={t("secrets.title")}
      parent={{ label: t("nav.jobs"), to: useProjectPaths().jobs }}
      description={t("secrets.description")}
      actions={
        <ForMembers>
          <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <SecretDialog onClose={close} />}>
            {t("secrets.new")}
          </DialogButton>
        </ForMembers>
      }
    >
      <PagedList
        listing={listing}
        query={useSecrets(project, listing.query)}
        empty={
          <Empty icon={IconKey} title={t("secrets.empty")} text={t("secrets.emptyText")}>
            <Code>modelyard secret set --project {project} HF_TOKEN</Code>
          </Empty>
        }
        columns={[
          { title: t("common.name"), cell: ({ name }) => <Code fz="sm">{name}</Code> },
          { title: t("secrets.purpose"), cell: ({ description }) => <Text c="dimmed">{description}</Text> },
          { title: t("secrets.setBy"), cell: ({ updated_by }) => updated_by },
          { title: t("common.updated"), align: "right", cell: ({ updated_at }) => <TimeAgo time={updated_at} /> },
          { title: t("common.actions"), align: "right", width: 200, cell: (secret) => <Actions secret={secret} /> },
        ]}
      />
    </Page>
  );
}

function Actions({ secret }: { secret: StoredSecret }) {
  const { t } = useTranslation();
  const remove = useDeleteSecret();
  return (
    <ForMembers>
      <Group gap={4} justify="flex-end" wrap="nowrap">
        <DialogButton
          variant="subtle"
          size="compact-xs"
          dialog={(close) => <SecretDialog secret={secret} onClose={close} />}
        >
          {t("secrets.replace")}
        </DialogButton>
        <RowAction
          title={t("common.deleteQuestion", { name: secret.name })}
          text={t("secrets.deleteText")}
          action={t("common.delete")}
          onConfirm={() => remove.mutate(secret.id)}
        />
      </Group>
    </ForMembers>
  );
}
