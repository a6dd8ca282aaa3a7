import { Box, Group, Text, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { CopyButton } from "@/components/CopyButton";
import { packageName, packagesOf } from "@/features/environments/packages";

import classes from "./packages.module.css";

/** A lock's exact versions. */
export function Packages({ requirements, versions }: { requirements: string[]; versions: string[] }) {
  const { t } = useTranslation();
  const [search, setSearch] = useState("");
  const wanted = packageName(search.trim()) || search.trim();
  const shown = packagesOf(requirements, versions).filter(({ name }) => name.includes(wanted));
  if (!versions.length) return <Text c="dimmed">{t("environments.onlyPython")}</Text>;
  return (
    <>
      <Group justify="space-between" wrap="nowrap" mb="xs">
        <TextInput
          type="search"
          w={240}
          aria-label={t("environments.findPackage")}
          placeholder={t("environments.findPackage")}
          leftSection={<IconSearch size={15} />}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <CopyButton text={`${versions.join("\n")}\n`} label={t("environments.copyVersions")} />
      </Group>
      {shown.length === 0 && <Text c="dimmed">{t("list.noMatch")}</Text>}
      <Box component="ul" className={classes.packages} aria-label={t("environments.versions")}>
        {shown.map(({ name, version, asked }) => (
          <li key={name} data-asked={asked || undefined}>
            <span title={name}>{name}</span> <span>{version}</span>
          </li>
        ))}
      </Box>
    </>
  );
}
