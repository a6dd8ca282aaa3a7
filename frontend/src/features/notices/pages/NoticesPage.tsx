import { Button } from "@mantine/core";
import { IconBell } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { useMarkRead, useNotices } from "@/features/notices/api/notices";
import { NoticeItem } from "@/features/notices/components/NoticeItem";
import { useListing } from "@/lib/listing";

export function NoticesPage() {
  const { t } = useTranslation();
  const listing = useListing();
  const notices = useNotices(listing.query);
  const markRead = useMarkRead();
  return (
    <Page
      title={t("notices.title")}
      description={t("notices.description")}
      actions={
        <Button variant="default" disabled={!notices.data?.unread} onClick={() => markRead.mutate(null)}>
          {t("notices.markAllRead")}
        </Button>
      }
    >
      <PagedList
        listing={listing}
        query={notices}
        columns={[{ title: t("notices.notice"), cell: (notice) => <NoticeItem notice={notice} /> }]}
        empty={<Empty icon={IconBell} title={t("notices.empty")} text={t("notices.emptyText")} />}
      />
    </Page>
  );
}
