import { Alert, Box, Code, Grid, Stack, Text } from "@mantine/core";
import { IconAlertCircle, IconLockOpen } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Facts } from "@/components/Facts";
import { ForMembers } from "@/components/ForMembers";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { Section } from "@/components/Section";
import { TimeAgo } from "@/components/TimeAgo";
import { type Environment, useEnvironment } from "@/features/environments/api/environments";
import { Actions } from "@/features/environments/components/Actions";
import { EnvironmentBadge } from "@/features/environments/components/EnvironmentBadge";
import { LatestBuild } from "@/features/environments/components/LatestBuild";
import { Packages } from "@/features/environments/components/Packages";
import { Usage } from "@/features/environments/components/Usage";
import { useProjectId, useProjectPaths, useRouteParam } from "@/lib/route";

export function EnvironmentPage() {
  return (
    <Loaded page query={useEnvironment(useProjectId(), useRouteParam("environmentId"))}>
      {(environment) => <Details key={environment.id} environment={environment} />}
    </Loaded>
  );
}

function Details({ environment }: { environment: Environment }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const { name, requirements, state, lock, build, created_by, updated_at } = environment;
  const log = build && <LatestBuild key={build.id} workloadId={build.id} />;
  return (
    <Page
      title={name}
      badge={<EnvironmentBadge state={state} size="lg" />}
      parent={{ label: t("nav.environments"), to: to.environments }}
      description={
        <Facts>
          {created_by ?? t("environments.presetText")}
          {updated_at && <TimeAgo time={updated_at} />}
        </Facts>
      }
      actions={
        <ForMembers>
          <Actions environment={environment} />
        </ForMembers>
      }
    >
      <Problem environment={environment} />
      {state === "building" && log}
      <Grid>
        <Grid.Col span={4}>
          <Stack>
            <Section title={t("environments.requirements")}>
              {requirements.length ? (
                <Code block>{requirements.join("\n")}</Code>
              ) : (
                <Text c="dimmed">{t("environments.onlyPython")}</Text>
              )}
            </Section>
            <Usage environment={environment} />
          </Stack>
        </Grid.Col>
        <Grid.Col span={8}>
          <Section
            title={t("environments.versions")}
            description={
              lock?.versions && `${t("environments.count", { count: lock.versions.length })} · ${lock.python}`
            }
          >
            {lock?.versions ? (
              <Packages requirements={requirements} versions={lock.versions} />
            ) : (
              <Empty
                icon={IconLockOpen}
                color="gray"
                title={t("environments.noVersions")}
                text={t("environments.noVersionsText")}
              />
            )}
          </Section>
        </Grid.Col>
      </Grid>
      {state !== "building" && log}
    </Page>
  );
}

/** A failed upgrade is no failure of the environment, which keeps its versions. */
function Problem({ environment: { state, lock, build } }: { environment: Environment }) {
  const { t } = useTranslation();
  const upgrade = state === "locked" && build?.state === "failed" && build.lock_id !== lock?.id;
  if (state !== "failed" && !upgrade) return null;
  return (
    <Alert
      color={upgrade ? "yellow" : "red"}
      icon={<IconAlertCircle />}
      title={t(upgrade ? "environments.upgradeFailed" : "environments.buildFailed")}
    >
      <Box ff="monospace" fz="xs" style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
        {lock?.problem ? lock.problem : build?.reason}
      </Box>
    </Alert>
  );
}
