import { Button, Checkbox, Group, Tabs, Text } from "@mantine/core";
import { IconNotebook, IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { Empty } from "@/components/Empty";
import { ForMembers } from "@/components/ForMembers";
import { Page } from "@/components/Page";
import { PagedList } from "@/components/PagedList";
import { TextLink } from "@/components/TextLink";
import { SharedFolder } from "@/features/files/components/SharedFolder";
import { useNotebooks } from "@/features/notebooks/api/notebooks";
import { EnterButton, NotebookMenu, StopButton } from "@/features/notebooks/components/Actions";
import { Obstacles } from "@/features/notebooks/components/Obstacles";
import { useCanStart } from "@/features/notebooks/useCanStart";
import { useColumns } from "@/features/notebooks/useColumns";
import { useParameters } from "@/lib/choice";
import { useListing } from "@/lib/listing";
import { useProjectId, useProjectPaths } from "@/lib/route";

export function NotebooksPage({ tab }: { tab: "notebooks" | "sharedFolder" }) {
  const { t } = useTranslation();
  const project = useProjectId();
  const to = useProjectPaths();
  const navigate = useNavigate();
  return (
    <Page title={t("nav.notebooks")} description={t("notebooks.description")} actions={<NewButton />}>
      <Obstacles />
      <Tabs value={tab} onChange={(next) => void navigate(to[next as typeof tab])} mt={-8}>
        <Tabs.List>
          <Tabs.Tab value="notebooks">{t("nav.notebooks")}</Tabs.Tab>
          <Tabs.Tab value="sharedFolder">{t("notebooks.sharedFolder")}</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value={tab} pt="md">
          {tab === "notebooks" ? <List /> : <SharedFolder projectId={project} />}
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function NewButton({ label }: { label?: string }) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const navigate = useNavigate();
  return (
    <ForMembers>
      <Button
        leftSection={<IconPlus size={16} />}
        disabled={!useCanStart()}
        onClick={() => void navigate(to.newNotebook())}
      >
        {label ?? t("notebooks.new")}
      </Button>
    </ForMembers>
  );
}

function List() {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const listing = useListing();
  const [params, update] = useParameters();
  const mine = params.has("mine");
  const notebooks = useNotebooks(useProjectId(), { ...listing.query, mine });
  const { state, owner, size, used } = useColumns();
  return (
    <PagedList
      listing={listing}
      query={notebooks}
      filters={
        <Checkbox
          ml="xs"
          label={t("notebooks.onlyMine")}
          checked={mine}
          onChange={({ target }) => update({ mine: target.checked ? "1" : null, page: null })}
        />
      }
      empty={
        !mine && (
          <Empty icon={IconNotebook} title={t("notebooks.empty")} text={t("notebooks.emptyText")}>
            <NewButton label={t("notebooks.first")} />
          </Empty>
        )
      }
      columns={[
        {
          title: t("common.name"),
          cell: ({ id, name, environment }) => (
            <>
              <TextLink to={to.notebook(id)}>{name}</TextLink>
              <Text size="xs" c="dimmed">
                {environment}
              </Text>
            </>
          ),
        },
        state,
        size,
        owner,
        used,
        {
          title: t("common.actions"),
          align: "right",
          cell: (notebook) => (
            <Group gap={6} justify="flex-end" wrap="nowrap">
              <StopButton notebook={notebook} size="compact-sm" fz="xs" />
              <EnterButton notebook={notebook} brief variant="light" size="compact-sm" fz="xs" />
              <NotebookMenu notebook={notebook} inRow />
            </Group>
          ),
        },
      ]}
    />
  );
}
