import { Box, Button, Group, Stack, Table, Text, TextInput } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";

import { DataTable } from "@/components/DataTable";
import { ErrorNote } from "@/components/ErrorNote";
import { ForMembers } from "@/components/ForMembers";
import { IconButton } from "@/components/IconButton";
import { Section } from "@/components/Section";
import { type TrackedRunDetail, useChangeRun } from "@/features/tracking/api/runs";
import { SearchInput } from "@/features/tracking/components/SearchInput";
import { byName, isSystem, type Metric, valueText } from "@/features/tracking/metrics";
import { useParameters } from "@/lib/choice";
import { useFormat } from "@/lib/useFormat";

/** A run's parameters, the summary of each metric, and its tags. */
export function Overview({ run }: { run: TrackedRunDetail }) {
  const { t } = useTranslation();
  const format = useFormat();
  const [params, update] = useParameters();
  const search = params.get("search") ?? "";
  const found = <T,>(record: Record<string, T>) =>
    Object.entries(record)
      .filter(([name]) => name.toLowerCase().includes(search.trim().toLowerCase()))
      .sort(([a], [b]) => byName(a, b));
  const metrics = found(run.metrics).filter(([name]) => !isSystem(name));
  const figure = (part: "last" | "min" | "max" | "step") => ({
    title: t(`tracking.summary.${part}`),
    align: "right" as const,
    cell: ([, metric]: [string, Metric]) => (
      <span title={metric[part]?.toString()}>{valueText(metric[part], format.measure)}</span>
    ),
  });
  return (
    <Stack gap="sm">
      <SearchInput size="xs" hint={t("list.search")} value={search} onChange={(search) => update({ search })} />
      <Box
        display="grid"
        style={{ gridTemplateColumns: "minmax(0, 2fr) minmax(0, 3fr)", gap: 16, alignItems: "start" }}
      >
        <Stack>
          <Section flush title={t("tracking.groups.params")}>
            <Pairs pairs={found(run.params)} />
          </Section>
          <Tags runId={run.id} tags={found(run.tags)} />
        </Stack>
        <Section flush title={t("tracking.groups.metrics")}>
          {metrics.length === 0 ? (
            <Pairs pairs={[]} />
          ) : (
            <DataTable
              items={metrics}
              rowKey={([name]) => name}
              columns={[
                { title: t("common.name"), cell: ([name]) => name },
                ...(["last", "min", "max", "step"] as const).map(figure),
              ]}
            />
          )}
        </Section>
      </Box>
    </Stack>
  );
}

function Pairs({ pairs, action }: { pairs: [string, string][]; action?: (name: string) => ReactNode }) {
  const { t } = useTranslation();
  if (pairs.length === 0) {
    return (
      <Text c="dimmed" px="md" pb="sm">
        {t("common.none")}
      </Text>
    );
  }
  return (
    <Table layout="fixed" verticalSpacing={6} style={{ overflowWrap: "anywhere" }}>
      <Table.Tbody>
        {pairs.map(([name, value]) => (
          <Table.Tr key={name}>
            <Table.Th scope="row" w="45%" fw={450} c="dimmed">
              {name}
            </Table.Th>
            <Table.Td>
              <Group justify="space-between" wrap="nowrap" gap={4}>
                <Box mah={130} style={{ overflowY: "auto" }}>
                  {value}
                </Box>
                {action?.(name)}
              </Group>
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

function Tags({ runId, tags }: { runId: string; tags: [string, string][] }) {
  const { t } = useTranslation();
  const change = useChangeRun(runId);
  const [draft, setDraft] = useState({ name: "", value: "" });
  const field = (part: "name" | "value", label: string) => (
    <TextInput
      size="xs"
      flex={1}
      aria-label={label}
      placeholder={label}
      value={draft[part]}
      onChange={({ target }) => setDraft({ ...draft, [part]: target.value })}
    />
  );
  const removal = (name: string) => (
    <ForMembers>
      <IconButton
        size="sm"
        icon={IconX}
        label={t("tracking.removeTag", { name })}
        onClick={() => change.mutate({ tags: { [name]: null } })}
      />
    </ForMembers>
  );
  return (
    <Section flush title={t("tracking.groups.tags")}>
      <Pairs pairs={tags} action={removal} />
      <ForMembers>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            const tags = { [draft.name.trim()]: draft.value };
            change.mutate({ tags }, { onSuccess: () => setDraft({ name: "", value: "" }) });
          }}
        >
          <Stack gap="xs" px="md" pt={4} pb="sm">
            <Group gap="xs" wrap="nowrap">
              {field("name", t("tracking.tag"))}
              {field("value", t("tracking.value"))}
              <Button type="submit" variant="default" size="xs" disabled={!draft.name.trim()}>
                {t("common.add")}
              </Button>
            </Group>
            <ErrorNote error={change.error} />
          </Stack>
        </form>
      </ForMembers>
    </Section>
  );
}
