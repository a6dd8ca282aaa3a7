import { Badge } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { DialogButton } from "@/components/DialogButton";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TimeAgo } from "@/components/TimeAgo";
import { useUsers } from "@/features/admin/api/users";
import { NewUserDialog } from "@/features/admin/components/NewUserDialog";
import { useListing } from "@/lib/listing";

export function UsersPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const users = useUsers(listing.query);
  return (
    <Page
      title={t("nav.users")}
      description={t("users.description")}
      actions={
        <DialogButton leftSection={<IconPlus size={16} />} dialog={(close) => <NewUserDialog onClose={close} />}>
          {t("users.new")}
        </DialogButton>
      }
    >
      <PagedList
        listing={listing}
        query={users}
        columns={[
          { title: t("auth.username"), cell: (user) => user.username },
          {
            title: t("common.role"),
            cell: ({ is_admin }) => (
              <Badge color={is_admin ? undefined : "gray"}>{t(is_admin ? "users.admin" : "users.user")}</Badge>
            ),
          },
          { title: t("common.created"), cell: (user) => <TimeAgo time={user.date_joined} /> },
        ]}
      />
    </Page>
  );
}
