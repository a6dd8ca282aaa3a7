import { Group, Text, UnstyledButton } from "@mantine/core";
import { IconArrowDown, IconArrowsSort, IconArrowUp } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { useRows } from "@/features/datasets/api/datasets";
import type { VersionProps } from "@/features/datasets/kinds";
import { isNumeric } from "@/lib/columns";
import { useListing } from "@/lib/listing";

import { ColumnName, Grid } from "./Grid";

const ARROWS = { ascending: IconArrowUp, descending: IconArrowDown, none: IconArrowsSort };

export function Rows({ dataset, version }: VersionProps) {
  const { t } = useTranslation();
  const { page, setPage, query } = useListing();
  const [params, setParams] = useSearchParams();
  const sort = version.columns.find(({ name }) => name === params.get("sort"))?.name;
  const descending = params.get("order") === "descending";
  const { limit, offset } = query;
  const rows = useRows(dataset.id, { version: version.number, limit, offset, sort, descending });
  const sortOf = ({ name }: { name: string }) => (name !== sort ? undefined : descending ? "descending" : "ascending");

  /** Ascending, descending, and then the file's own order again. */
  function cycle(name: string) {
    // The second click of two quick ones may come before the page has been drawn again.
    const next = new URLSearchParams(window.location.search);
    const order = next.get("sort") === name ? (next.get("order") ?? "ascending") : null;
    for (const key of ["sort", "order", "page"]) next.delete(key);
    if (order !== "descending") next.set("sort", name);
    if (order === "ascending") next.set("order", "descending");
    setParams(next);
  }

  return (
    <Loaded query={rows}>
      {({ items, count, positions }) => (
        <>
          <Grid
            columns={version.columns}
            rows={items}
            positions={positions}
            stale={rows.isPlaceholderData}
            sortOf={sortOf}
            heading={(column) => {
              const Arrow = ARROWS[sortOf(column) ?? "none"];
              const sorted = column.name === sort;
              return (
                <UnstyledButton
                  fz="inherit"
                  ta="inherit"
                  aria-label={t("datasets.sortBy", { name: column.name })}
                  onClick={() => cycle(column.name)}
                >
                  <ColumnName name={column.name} />
                  <Group gap={4} wrap="nowrap" justify={isNumeric(column) ? "flex-end" : undefined}>
                    <Text fz={11} c="dimmed">
                      {t(`types.${column.type}`)}
                    </Text>
                    <Arrow
                      size={12}
                      opacity={sorted ? 1 : 0.35}
                      color={sorted ? "var(--mantine-color-anchor)" : undefined}
                    />
                  </Group>
                </UnstyledButton>
              );
            }}
          />
          <Pager count={count} page={page} onChange={setPage} />
        </>
      )}
    </Loaded>
  );
}
