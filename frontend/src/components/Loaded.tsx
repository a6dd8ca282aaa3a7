import { Button, Skeleton, Stack } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { hasStatus } from "@/api/errors";

import { Empty } from "./Empty";
import { NotFound } from "./NotFound";

interface Props<T> {
  query: UseQueryResult<T>;
  /** The query is a whole page's, so its placeholder has a page's outline. */
  page?: boolean;
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or why there is none. Data stays on screen when a later refresh fails. */
export function Loaded<T>({ query, page, children }: Props<T>) {
  const { t } = useTranslation();
  if (hasStatus(query.error, 404)) return <NotFound />;
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading page={page} />;
  return (
    <div role="alert">
      <Empty icon={IconAlertTriangle} color="red" title={t("errors.loadFailed")} text={query.error.message}>
        <Button variant="default" loading={query.isFetching} onClick={() => void query.refetch()}>
          {t("common.retry")}
        </Button>
      </Empty>
    </div>
  );
}

export function Loading({ page }: { page?: boolean }) {
  const { t } = useTranslation();
  return (
    <Stack role="progressbar" aria-label={t("common.loading")} p={page ? 32 : "md"} maw={1320} mx="auto" w="100%">
      <Skeleton h={page ? 30 : 16} w="30%" />
      <Skeleton h={16} w={page ? "45%" : "100%"} />
      <Skeleton h={page ? 260 : 16} />
    </Stack>
  );
}
