import { Alert, Button, Paper, Text, TextInput } from "@mantine/core";
import { IconInfoCircle, IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { useQuotas } from "@/features/quotas/api/quotas";
import { Guarantees } from "@/features/quotas/components/Guarantees";
import { QuotaEditor } from "@/features/quotas/components/QuotaEditor";
import { SimulatedNote } from "@/features/resources/components/Simulated";
import { useForecasts } from "@/features/usage/api/usage";
import { Standing } from "@/features/usage/components/Standing";
import { useParameters } from "@/lib/choice";
import { paths } from "@/lib/paths";

const SEARCHABLE_FROM = 6;

export function QuotasPage() {
  const { t } = useTranslation();
  const quotas = useQuotas();
  const forecasts = useForecasts();
  const [search, setSearch] = useState("");
  return (
    <Page
      title={t("nav.quotas")}
      description={t("quotas.description")}
      badge={<SimulatedNote />}
      actions={
        (quotas.data?.teams.length ?? 0) >= SEARCHABLE_FROM && (
          <TextInput
            type="search"
            aria-label={t("list.search")}
            placeholder={t("list.search")}
            leftSection={<IconSearch size={15} />}
            value={search}
            onChange={(event) => setSearch(event.target.value)}
          />
        )
      }
    >
      <Loaded query={quotas}>
        {(all) => (
          <Loaded query={forecasts}>{(month) => <Teams quotas={all} forecasts={month} search={search} />}</Loaded>
        )}
      </Loaded>
    </Page>
  );
}

interface Props {
  quotas: Schemas["QuotasOut"];
  forecasts: Schemas["ForecastsOut"];
  search: string;
}

function Teams({ quotas, forecasts, search }: Props) {
  const { t } = useTranslation();
  const [params, update] = useParameters();
  const edited = quotas.teams.find(({ team_id }) => team_id === params.get("edit"));
  const teams = quotas.teams
    .filter(({ team }) => team.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => Number(a.is_default) - Number(b.is_default));
  const withGpus = quotas.capacity.length > 0;
  return (
    <>
      {withGpus ? (
        <Guarantees quotas={quotas} />
      ) : (
        <Alert role="note" icon={<IconInfoCircle size={18} />} title={t("quotas.noGpus")}>
          {t("quotas.noGpusText")}
        </Alert>
      )}
      {teams.map((standing) => (
        <Standing
          key={standing.team_id}
          standing={standing}
          forecasts={forecasts}
          actions={
            <>
              <Button component={Link} to={`${paths.usage}?team=${standing.team_id}`} size="xs" variant="subtle">
                {t("nav.usage")}
              </Button>
              <Button size="xs" variant="default" onClick={() => update({ edit: standing.team_id })}>
                {t("quotas.edit")}
              </Button>
            </>
          }
        />
      ))}
      {teams.length === 0 && (
        <Paper withBorder>
          <Empty icon={IconSearch} color="gray" title={t("list.noMatch")} text={t("list.noMatchText")} />
        </Paper>
      )}
      {withGpus && (
        <Text size="xs" c="dimmed">
          {t("standing.method")}
        </Text>
      )}
      {edited && (
        <QuotaEditor
          key={edited.team_id}
          standing={edited}
          capacity={quotas.capacity}
          onClose={() => update({ edit: null })}
        />
      )}
    </>
  );
}
