import { Stack, Tabs } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Navigate, useNavigate, useSearchParams } from "react-router";

import { Facts } from "@/components/Facts";
import { Loaded } from "@/components/Loaded";
import { Page } from "@/components/Page";
import { StateBadge } from "@/components/StateBadge";
import { FileBrowser } from "@/features/files/components/FileBrowser";
import { type Notebook, useNotebook } from "@/features/notebooks/api/notebooks";
import { EnterButton, NotebookMenu, StopButton } from "@/features/notebooks/components/Actions";
import { Idleness } from "@/features/notebooks/components/Idleness";
import classes from "@/features/notebooks/components/notebooks.module.css";
import { Obstacles } from "@/features/notebooks/components/Obstacles";
import { Remarks } from "@/features/notebooks/components/Remarks";
import { Settings } from "@/features/notebooks/components/Settings";
import { Use } from "@/features/notebooks/components/Use";
import { Duration } from "@/features/workloads/components/Duration";
import { Gpus } from "@/features/workloads/components/Gpus";
import { Log } from "@/features/workloads/components/Log";
import { useProjectPaths, useRouteParam } from "@/lib/route";

/** The queue and the list of jobs know only the workload of one stay, so its id leads here too. */
export function NotebookPage() {
  const id = useRouteParam("notebookId");
  const to = useProjectPaths();
  return (
    <Loaded query={useNotebook(id)} page>
      {(notebook) =>
        notebook.id === id ? (
          <NotebookView key={id} notebook={notebook} />
        ) : (
          <Navigate to={to.notebook(notebook.id)} replace />
        )
      }
    </Loaded>
  );
}

function NotebookView({ notebook }: { notebook: Notebook }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  const [params, setParams] = useSearchParams();
  const { id, name, owner, mine, state, node, workload, activity } = notebook;
  const tabs = (["overview", mine && "files", mine && workload && "log"] as const).filter((tab) => !!tab);
  const tab = tabs.find((each) => each === params.get("tab")) ?? "overview";
  const running = state === "running" && workload;
  return (
    <Page
      title={name}
      badge={<StateBadge state={state} size="lg" steady={state === "running" && !activity?.busy} />}
      parent={{ label: t("nav.notebooks"), to: to.notebooks }}
      description={
        <Facts>
          {t(mine ? "notebooks.ownedBy" : "notebooks.ownedByOther", { owner })}
          {node && t("notebooks.onNode", { node })}
          {running && <Duration from={workload.started_at} to={null} />}
          {running && workload.gpus > 0 && <Gpus workload={workload} />}
          {id}
        </Facts>
      }
      actions={
        <>
          <StopButton notebook={notebook} />
          <EnterButton notebook={notebook} />
          <NotebookMenu notebook={notebook} onDeleted={() => void navigate(to.notebooks)} />
        </>
      }
    >
      <Remarks notebook={notebook} />
      <Tabs value={tab} onChange={(next) => setParams(next && next !== "overview" ? { tab: next } : {})} mt={-8}>
        <Tabs.List>
          {tabs.map((each) => (
            <Tabs.Tab key={each} value={each}>
              {t(`notebooks.tabs.${each}`)}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel value={tab} pt="md">
          {tab === "overview" && <Overview notebook={notebook} />}
          {tab === "files" && (
            <FileBrowser
              of={{ notebook: id }}
              action={(path) => (
                <EnterButton notebook={notebook} path={path} variant="light" size="compact-sm" fz="xs" />
              )}
            />
          )}
          {tab === "log" && workload && (
            <Log key={workload.id} title={t("log.title")} workloadId={workload.id} height={480} />
          )}
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function Overview({ notebook }: { notebook: Notebook }) {
  return (
    <Stack>
      <div className={classes.columns}>
        <Use notebook={notebook} />
        <Stack>
          {notebook.activity && <Idleness notebook={notebook} activity={notebook.activity} />}
          <Settings notebook={notebook} />
        </Stack>
      </div>
      {notebook.mine && <Obstacles />}
    </Stack>
  );
}
