import { Avatar, Box, Combobox, Group, Text, UnstyledButton, useCombobox } from "@mantine/core";
import { useDebouncedValue, useDisclosure } from "@mantine/hooks";
import { IconCheck, IconPlus, IconSelector } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import type { Schemas } from "@/api/client";
import { useProjects } from "@/features/projects/api/projects";
import { useProjectName } from "@/features/projects/useProjectName";
import { projectPaths } from "@/lib/paths";

import { NewProjectDialog } from "./NewProjectDialog";

const NEW = "new project";

interface Props {
  project: Schemas["ProjectOut"] | undefined;
  compact: boolean;
}

export function ProjectSwitcher({ project, compact }: Props) {
  const { t } = useTranslation();
  const nameOf = useProjectName();
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const [settled] = useDebouncedValue(search, 200);
  const projects = useProjects({ search: settled, limit: 50 });
  const [creating, dialog] = useDisclosure();
  const combobox = useCombobox({
    onDropdownOpen: () => {
      combobox.focusSearchInput();
      void projects.refetch();
    },
    onDropdownClose: () => {
      combobox.resetSelectedOption();
      combobox.focusTarget();
      setSearch("");
    },
  });

  function choose(value: string) {
    combobox.closeDropdown();
    if (value === NEW) dialog.open();
    else void navigate(projectPaths(value).home);
  }

  return (
    <>
      <Combobox
        store={combobox}
        width={260}
        position="bottom-start"
        shadow="md"
        keepMounted={false}
        onOptionSubmit={choose}
      >
        <Combobox.Target targetType="button">
          <UnstyledButton
            aria-label={t("projects.switch", { name: nameOf(project) })}
            p={compact ? 4 : 7}
            bd={`1px solid ${compact ? "transparent" : "var(--line)"}`}
            bdrs="md"
            onClick={() => combobox.toggleDropdown()}
          >
            <Group gap={8} wrap="nowrap">
              <Avatar color="brand" size={28} radius={6}>
                {[...nameOf(project)][0]?.toUpperCase() ?? " "}
              </Avatar>
              {!compact && (
                <>
                  <Box flex={1} miw={0}>
                    <Text fz={11} lh={1.25} c="dimmed">
                      {t("projects.project")}
                      {project?.role === "viewer" && ` · ${t("projects.readOnly")}`}
                    </Text>
                    <Text fz={13} lh={1.25} fw={580} mih={16} truncate>
                      {nameOf(project)}
                    </Text>
                  </Box>
                  <IconSelector size={15} color="var(--mantine-color-dimmed)" />
                </>
              )}
            </Group>
          </UnstyledButton>
        </Combobox.Target>
        <Combobox.Dropdown>
          <Combobox.Search
            aria-label={t("projects.find")}
            placeholder={t("projects.find")}
            value={search}
            onChange={({ target }) => setSearch(target.value)}
          />
          <Combobox.Options mah={340} style={{ overflowY: "auto" }}>
            {projects.error && <Combobox.Empty>{projects.error.message}</Combobox.Empty>}
            {projects.data?.count === 0 && <Combobox.Empty>{t("list.noMatch")}</Combobox.Empty>}
            {projects.data?.items.map((option) => (
              <Combobox.Option key={option.id} value={option.id}>
                <Group gap={8} wrap="nowrap">
                  <Text truncate>{nameOf(option)}</Text>
                  <Text size="xs" opacity={0.6} flex={1} truncate>
                    {option.visibility === "team" ? option.team_name : option.owner}
                  </Text>
                  {option.id === project?.id && <IconCheck size={14} />}
                </Group>
              </Combobox.Option>
            ))}
            <Combobox.Option value={NEW}>
              <Group gap={6} fw={540}>
                <IconPlus size={15} />
                {t("projects.new")}
              </Group>
            </Combobox.Option>
          </Combobox.Options>
        </Combobox.Dropdown>
      </Combobox>
      {creating && <NewProjectDialog onClose={dialog.close} />}
    </>
  );
}
