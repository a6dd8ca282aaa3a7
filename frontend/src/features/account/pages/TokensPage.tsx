import { IconKey, IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { DialogButton } from "@/components/DialogButton";
import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { RowAction } from "@/components/RowAction";
import { Secret } from "@/components/Secret";
import { TimeAgo } from "@/components/TimeAgo";
import { useRevokeToken, useTokens } from "@/features/account/api/tokens";
import { NewTokenDialog } from "@/features/account/components/NewTokenDialog";
import { Expiry } from "@/features/auth/components/Lifetime";
import { useListing } from "@/lib/listing";

export function TokensPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const tokens = useTokens(listing.query);
  const revoke = useRevokeToken();
  const [created, setCreated] = useState<Schemas["NewTokenOut"]>();
  return (
    <Page
      title={t("nav.tokens")}
      description={t("tokens.description")}
      actions={
        <DialogButton
          leftSection={<IconPlus size={16} />}
          dialog={(close) => <NewTokenDialog onCreated={setCreated} onClose={close} />}
        >
          {t("tokens.new")}
        </DialogButton>
      }
    >
      {created && <Secret title={t("tokens.created", { name: created.token.name })} value={created.secret} />}
      <PagedList
        listing={listing}
        query={tokens}
        empty={<Empty icon={IconKey} title={t("tokens.empty")} text={t("tokens.emptyText")} />}
        columns={[
          { title: t("common.name"), cell: (token) => token.name },
          { title: t("common.created"), cell: (token) => <TimeAgo time={token.created_at} /> },
          { title: t("tokens.lastUsed"), cell: (token) => <TimeAgo time={token.last_used_at} /> },
          { title: t("auth.expires"), cell: (token) => <Expiry time={token.expires_at} /> },
          {
            title: t("common.actions"),
            align: "right",
            cell: ({ id, name }) => (
              <RowAction
                action={t("common.revoke")}
                title={t("common.revokeQuestion", { name })}
                text={t("common.revokeText")}
                onConfirm={() =>
                  revoke.mutate(id, { onSuccess: () => id === created?.token.id && setCreated(undefined) })
                }
              />
            ),
          },
        ]}
      />
    </Page>
  );
}
