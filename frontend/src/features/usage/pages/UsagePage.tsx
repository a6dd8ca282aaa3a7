import { Box, Button, Group, Text, Title } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";

import { hasStatus } from "@/api/errors";
import { Loaded } from "@/components/Loaded";
import { NotFound } from "@/components/NotFound";
import { Page } from "@/components/Page";
import { useUser } from "@/features/auth/api/session";
import { useGpuModels } from "@/features/resources/api/resources";
import { SimulatedNote } from "@/features/resources/components/Simulated";
import { TeamFilter, useTeamFilter } from "@/features/resources/components/TeamFilter";
import { useForecasts, useIdleHolders, useReport, useStandings } from "@/features/usage/api/usage";
import { ExportMenu } from "@/features/usage/components/ExportMenu";
import { Held } from "@/features/usage/components/Held";
import { History } from "@/features/usage/components/History";
import { IdleHolders } from "@/features/usage/components/IdleHolders";
import { PeriodPicker, usePeriod } from "@/features/usage/components/PeriodPicker";
import { Standing } from "@/features/usage/components/Standing";
import { paths } from "@/lib/paths";
import { useTeamLegend } from "@/lib/teamColours";

export function UsagePage() {
  const { t } = useTranslation();
  const team = useTeamFilter();
  const { since, until } = usePeriod();
  const query = { team, since, until };
  const report = useReport(query);
  const idle = useIdleHolders(team).data;
  const models = useGpuModels();
  const mine = useTeamLegend().data ?? [];
  const teams = team ? [team] : mine.map(({ id }) => id);
  const admin = useUser()?.is_admin;
  if (hasStatus(report.error, 404)) return <NotFound />;
  return (
    <Page
      title={t("nav.usage")}
      description={t(admin ? "usage.descriptionForAdmins" : "usage.description")}
      badge={<SimulatedNote also={report.data?.by_gpu_model.map((model) => model.name)} />}
      actions={<ExportMenu query={query} disabled={!report.data} />}
    >
      <Group gap="xs">
        <TeamFilter />
        <PeriodPicker />
      </Group>
      <Loaded query={report}>{(data) => <Held report={data} oneTeam={teams.length === 1} />}</Loaded>
      {/* A site admin has all teams' standings on the Quotas page. */}
      {teams.length > 0 && (teams.length === 1 || !admin) && <Standings teams={teams} />}
      {idle && idle.items.length > 0 && <IdleHolders idle={idle} />}
      {models && <History team={team} models={models} />}
    </Page>
  );
}

function Standings({ teams }: { teams: string[] }) {
  const { t } = useTranslation();
  const standings = useStandings(teams);
  const forecasts = useForecasts(teams.length === 1 ? teams[0] : undefined);
  const admin = useUser()?.is_admin;
  return (
    <>
      <Box mb={-8}>
        <Title order={2}>{t("standing.title")}</Title>
        <Text size="xs" c="dimmed" mt={2}>
          {!!forecasts.data?.items.length && t("standing.method")}
        </Text>
      </Box>
      <Loaded query={standings}>
        {(rows) => (
          <Loaded query={forecasts}>
            {(month) =>
              rows.map((standing) => (
                <Standing
                  key={standing.team_id}
                  standing={standing}
                  forecasts={month}
                  actions={
                    admin && (
                      <Button
                        component={Link}
                        to={`${paths.quotas}?edit=${standing.team_id}`}
                        size="xs"
                        variant="default"
                      >
                        {t("quotas.edit")}
                      </Button>
                    )
                  }
                />
              ))
            }
          </Loaded>
        )}
      </Loaded>
    </>
  );
}
