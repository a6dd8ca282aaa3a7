import { IconMail } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { Expiry } from "@/features/auth/components/Lifetime";
import { useInvitations, useRevokeInvitation } from "@/features/teams/api/invitations";
import { InviteButton } from "@/features/teams/components/InviteButton";
import { RoleBadge } from "@/features/teams/components/Roles";
import { TabIntro } from "@/features/teams/components/TabIntro";
import { useOpenTeam } from "@/features/teams/team";
import { useListing } from "@/lib/listing";

export function InvitationsTab() {
  const { t } = useTranslation();
  const team = useOpenTeam();
  const listing = useListing();
  const invitations = useInvitations(team.id, listing.query);
  const revoke = useRevokeInvitation(team.id);
  return (
    <>
      <TabIntro text={t("invitations.description")}>{team.can_manage && <InviteButton />}</TabIntro>
      <PagedList
        listing={listing}
        query={invitations}
        empty={<Empty icon={IconMail} title={t("invitations.empty")} text={t("invitations.emptyText")} />}
        columns={[
          { title: t("invitations.for"), cell: ({ email }) => email || t("invitations.anyone") },
          { title: t("common.role"), cell: ({ role }) => <RoleBadge role={role} /> },
          { title: t("invitations.by"), cell: (invitation) => invitation.invited_by },
          { title: t("auth.expires"), cell: (invitation) => <Expiry time={invitation.expires_at} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: ({ id }) => (
              <RowAction
                action={t("common.revoke")}
                title={t("invitations.revokeQuestion")}
                text={t("invitations.revokeText")}
                onConfirm={() => revoke.mutate(id)}
              />
            ),
          },
        ]}
      />
    </>
  );
}
