import { Anchor, Breadcrumbs } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import { Section } from "@/components/Section";

import { Entries } from "./Entries";
import { ImportButton } from "./ImportButton";

export function BucketBrowser({ connectionId, bucket }: { connectionId: string; bucket: string }) {
  const { t } = useTranslation();
  const [params, setParams] = useSearchParams();
  const folder = params.get("folder") ?? "";
  const names = [bucket, ...folder.split("/").slice(0, -1)];
  const open = (path: string) => setParams(path ? { folder: path } : {});
  const upTo = (depth: number) =>
    names
      .slice(1, depth + 1)
      .map((name) => `${name}/`)
      .join("");
  return (
    <Section
      flush
      title={t("connections.files")}
      actions={
        <ImportButton
          connectionId={connectionId}
          selection={{ path: folder }}
          name={names.at(-1) ?? ""}
          variant="light"
          size="xs"
        >
          {t("connections.importFolder")}
        </ImportButton>
      }
    >
      <Breadcrumbs px="md" pb="sm" separatorMargin={6}>
        {names.map((name, depth) => (
          <Anchor key={depth} component="button" onClick={() => open(upTo(depth))}>
            {name}
          </Anchor>
        ))}
      </Breadcrumbs>
      <Entries
        key={folder}
        connectionId={connectionId}
        folder={folder}
        searchLabel={t("connections.startsWith")}
        onOpen={({ path }) => open(path)}
        action={({ path, name }) => (
          <ImportButton
            connectionId={connectionId}
            selection={{ path }}
            name={name.split(".")[0] || name}
            variant="subtle"
            size="compact-xs"
          >
            {t("connections.import")}
          </ImportButton>
        )}
      />
    </Section>
  );
}
