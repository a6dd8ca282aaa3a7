import { Paper, SimpleGrid, Text, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { Loaded } from "@/components/Loaded";
import { Pager } from "@/components/Pager";
import { Section } from "@/components/Section";
import { VersionSelect } from "@/components/VersionSelect";
import { useEndpointTab } from "@/features/endpoints/tabs";
import { type Drift, useDrift } from "@/features/monitoring/api/drift";
import { BaselineButtons, BaselineProgress } from "@/features/monitoring/components/Baseline";
import { DriftCard } from "@/features/monitoring/components/DriftCard";
import { PAGE_SIZE, useListing } from "@/lib/listing";
import { useVersionParam } from "@/lib/route";
import { useFormat } from "@/lib/useFormat";

const FEW_COLUMNS = 8;

interface Props {
  endpointId: string;
  drift: Drift;
}

export function DriftPage() {
  const { id } = useEndpointTab().endpoint;
  return (
    <Loaded query={useDrift(id, useVersionParam())}>
      {(drift) => (
        <>
          <Summary endpointId={id} drift={drift} />
          <Columns key={drift.version} endpointId={id} drift={drift} />
        </>
      )}
    </Loaded>
  );
}

function Summary({ endpointId, drift }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const { state, since, baseline_at } = drift;
  const rows = format.count(drift.rows);
  const against = baseline_at
    ? t("drift.againstBaseline", { time: format.dateTime(baseline_at) })
    : t("drift.againstTraining");
  const count = drift.columns.filter((column) => column.drifted_since && column.warns).length;
  return (
    <Section
      title={t("drift.title", { number: drift.version })}
      description={state !== "unprofiled" && against}
      actions={
        <>
          <VersionSelect numbers={drift.versions} value={drift.version} />
          <BaselineButtons endpointId={endpointId} drift={drift} />
        </>
      }
    >
      <Text fw={560}>{state === "drifted" ? t("drift.drifted", { count }) : t(`drift.${state}`)}</Text>
      <Text c="dimmed" maw={820}>
        {state === "unprofiled"
          ? !drift.gathering && t("drift.unprofiledText")
          : state === "waiting" || !since
            ? t("drift.waitingText", { rows, fewest: drift.fewest_rows })
            : t("drift.judgedText", { rows, time: format.dateTime(since), threshold: format.measure(drift.threshold) })}
      </Text>
      <BaselineProgress endpointId={endpointId} drift={drift} />
    </Section>
  );
}

function Columns({ endpointId, drift: { columns } }: Props) {
  const { t } = useTranslation();
  const { page, setPage } = useListing();
  const [search, setSearch] = useState("");
  const found = columns.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const first = (Math.min(page, Math.ceil(found.length / PAGE_SIZE)) - 1) * PAGE_SIZE;
  return (
    <>
      {columns.length > FEW_COLUMNS && (
        <TextInput
          type="search"
          w={280}
          aria-label={t("drift.search")}
          placeholder={t("drift.search")}
          leftSection={<IconSearch size={15} />}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      {search && found.length === 0 && <Text c="dimmed">{t("list.noMatch")}</Text>}
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        {found.slice(first, first + PAGE_SIZE).map((column) => (
          <DriftCard key={column.key} endpointId={endpointId} column={column} />
        ))}
      </SimpleGrid>
      {found.length > PAGE_SIZE && (
        <Paper>
          <Pager count={found.length} page={page} onChange={setPage} />
        </Paper>
      )}
    </>
  );
}
