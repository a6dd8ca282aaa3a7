import { Badge } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DialogButton } from "@/components/DialogButton";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { Secret } from "@/components/Secret";
import { TimeAgo } from "@/components/TimeAgo";
import { useUsers } from "@/features/admin/api/users";
import { NewUserDialog } from "@/features/admin/components/NewUserDialog";
import { UserMenu } from "@/features/admin/components/UserMenu";
import { useListing } from "@/lib/listing";

export function UsersPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const users = useUsers(listing.query);
  const [link, setLink] = useState<{ name: string; url: string }>();

  function ways({ has_password, has_sso }: Schemas["UserOut"]) {
    return [has_password && t("auth.password"), has_sso && t("sso.title")].filter(Boolean).join(", ");
  }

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
      {link && <Secret title={t("users.link", { name: link.name })} value={link.url} />}
      <PagedList
        listing={listing}
        query={users}
        searchHint={t("users.search")}
        columns={[
          { title: t("auth.username"), cell: (user) => user.username },
          { title: t("auth.email"), cell: (user) => user.email || "—" },
          {
            title: t("common.role"),
            cell: ({ is_admin, is_active }) =>
              is_active ? (
                <Badge color={is_admin ? undefined : "gray"}>{t(is_admin ? "users.admin" : "users.user")}</Badge>
              ) : (
                <Badge color="red">{t("users.deactivated")}</Badge>
              ),
          },
          { title: t("users.ways"), cell: (user) => ways(user) || t("users.tokenOnly") },
          { title: t("users.lastLogin"), cell: (user) => <TimeAgo time={user.last_login} /> },
          { title: t("common.created"), cell: (user) => <TimeAgo time={user.date_joined} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: (user) => <UserMenu user={user} onLink={(url) => setLink({ name: user.username, url })} />,
          },
        ]}
      />
    </Page>
  );
}
