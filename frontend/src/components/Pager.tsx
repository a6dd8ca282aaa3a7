import { Group, Pagination, Text } from "@mantine/core";
import { useEffect } from "react";
import { useTranslation } from "react-i18next";

import { PAGE_SIZE } from "@/lib/listing";

interface Props {
  count: number;
  page: number;
  onChange: (page: number) => void;
}

export function Pager({ count, page, onChange }: Props) {
  const { t } = useTranslation();
  const pages = Math.max(1, Math.ceil(count / PAGE_SIZE));
  // Deleting the last row of the last page, or an old link, leaves the address past the end.
  useEffect(() => {
    if (page > pages) onChange(pages);
  }, [page, pages, onChange]);
  if (pages === 1) return null;
  return (
    <Group justify="space-between" px="md" py="xs" style={{ borderTop: "1px solid var(--line)" }}>
      <Text size="xs" c="dimmed">
        {t("list.range", { first: (page - 1) * PAGE_SIZE + 1, last: Math.min(count, page * PAGE_SIZE), total: count })}
      </Text>
      <Pagination
        size="sm"
        total={pages}
        value={page}
        onChange={onChange}
        getControlProps={(control) => ({ "aria-label": t(control === "next" ? "list.next" : "list.previous") })}
      />
    </Group>
  );
}
