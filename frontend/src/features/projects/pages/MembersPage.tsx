import { Badge } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { TimeAgo } from "@/components/TimeAgo";
import { useUser } from "@/features/auth/api/session";
import { useMembers, useRemoveMember } from "@/features/projects/api/members";
import { useProject } from "@/features/projects/api/projects";
import { AddMemberDialog } from "@/features/projects/components/AddMemberDialog";
import { useListing } from "@/lib/listing";
import { useProjectId } from "@/lib/route";

export function MembersPage() {
  const { t } = useTranslation();
  const projectId = useProjectId();
  const listing = useListing();
  const members = useMembers(projectId, listing.query);
  const remove = useRemoveMember(projectId);
  const user = useUser();
  const owner = useProject(projectId).data?.owner;
  const manages = user?.is_admin || user?.username === owner;
  return (
    <Page
      title={t("nav.members")}
      description={t("members.description")}
      actions={
        manages && (
          <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <AddMemberDialog onClose={close} />}>
            {t("members.add")}
          </DialogButton>
        )
      }
    >
      <PagedList
        listing={listing}
        query={members}
        columns={[
          { title: t("auth.username"), cell: (member) => member.username },
          {
            title: t("common.role"),
            cell: ({ is_owner }) => (
              <Badge color={is_owner ? undefined : "gray"}>{t(is_owner ? "members.owner" : "members.member")}</Badge>
            ),
          },
          { title: t("members.added"), cell: (member) => <TimeAgo time={member.created_at} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: ({ id, username, is_owner }) =>
              manages &&
              !is_owner && (
                <RowAction
                  action={t("members.remove")}
                  title={t("members.removeQuestion", { name: username })}
                  text={t("members.removeText")}
                  onConfirm={() => remove.mutate(id)}
                />
              ),
          },
        ]}
      />
    </Page>
  );
}
