import { Group, Paper, Stack, Switch, Table, Text } from "@mantine/core";
import { Fragment } from "react";
import { useTranslation } from "react-i18next";

import type { Placed } from "@/features/tracking/chosen";
import { differences } from "@/features/tracking/differences";
import { isSystem, valueText } from "@/features/tracking/metrics";
import { useParameters } from "@/lib/choice";
import { useFormat } from "@/lib/useFormat";

import { RunKey } from "./curves/RunLegend";
import { SearchInput } from "./SearchInput";
import classes from "./tracking.module.css";

/** The runs side by side. A parameter or a tag is marked where it differs from the first run's. */
export function Differences({ runs }: { runs: Placed[] }) {
  const { t } = useTranslation();
  const format = useFormat();
  const [params, update] = useParameters();
  const search = params.get("search") ?? "";
  const all = params.has("all") || runs.length === 1;
  const latest = ({ metrics }: Placed) =>
    Object.fromEntries(Object.entries(metrics).flatMap(([name, { last }]) => (isSystem(name) ? [] : [[name, last]])));
  const groups = [
    { kind: "params", rows: differences<string | number>(runs.map((run) => run.params)) },
    { kind: "metrics", rows: differences<string | number>(runs.map(latest)) },
    { kind: "tags", rows: differences<string | number>(runs.map((run) => run.tags)) },
  ] as const;
  return (
    <Stack gap="sm">
      <Group>
        <SearchInput size="xs" hint={t("list.search")} value={search} onChange={(search) => update({ search })} />
        <Switch
          size="xs"
          label={t("tracking.onlyDifferences")}
          disabled={runs.length === 1}
          checked={!all}
          onChange={({ target }) => update({ all: target.checked ? null : "1" })}
        />
      </Group>
      <Paper withBorder style={{ overflow: "hidden" }}>
        <Table.ScrollContainer minWidth={0} type="native">
          <Table className={classes.table} verticalSpacing={7} fz={13}>
            <Table.Thead>
              <Table.Tr>
                <Table.Td w={240} />
                {runs.map((run) => (
                  <Table.Th key={run.id} scope="col" py="sm">
                    <RunKey run={run} />
                  </Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {groups
                .filter(({ kind, rows }) => kind === "params" || rows.length > 0)
                .map(({ kind, rows }) => (
                  <Fragment key={kind}>
                    <Table.Tr bg="var(--page)">
                      <Table.Th bg="var(--page)">{t(`tracking.groups.${kind}`)}</Table.Th>
                      <Table.Td colSpan={runs.length}>
                        <Text size="xs" c="dimmed">
                          {t("tracking.differing", {
                            some: rows.filter((row) => row.differs).length,
                            all: rows.length,
                          })}
                        </Text>
                      </Table.Td>
                    </Table.Tr>
                    {rows
                      .filter((row) => (all || row.differs) && row.name.toLowerCase().includes(search.toLowerCase()))
                      .map(({ name, values }) => (
                        <Table.Tr key={name}>
                          <Table.Th scope="row" fw={450} title={name}>
                            {name}
                          </Table.Th>
                          {values.map((value, index) => (
                            <Table.Td
                              key={index}
                              title={value?.toString()}
                              data-differs={(kind !== "metrics" && value !== values[0]) || undefined}
                            >
                              {kind === "metrics" ? valueText(value, format.measure) : (value ?? "–")}
                            </Table.Td>
                          ))}
                        </Table.Tr>
                      ))}
                  </Fragment>
                ))}
            </Table.Tbody>
          </Table>
        </Table.ScrollContainer>
      </Paper>
    </Stack>
  );
}
