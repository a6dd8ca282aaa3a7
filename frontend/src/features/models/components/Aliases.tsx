import { Autocomplete, Badge, Group, Stack, Text } from "@mantine/core";
import { IconTag, IconX } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { confirm } from "@/components/confirm";
import { DialogButton } from "@/components/DialogButton";
import { FormDialog } from "@/components/FormDialog";
import { ForMembers } from "@/components/ForMembers";
import { IconButton } from "@/components/IconButton";
import { Section } from "@/components/Section";
import { TextLink } from "@/components/TextLink";
import { useRemoveAlias, useSetAlias } from "@/features/models/api/models";
import { useProjectPaths } from "@/lib/route";

const USUAL = ["production", "staging"];

interface Props {
  model: Schemas["ModelDetail"];
  current: number;
}

export function AliasBadges({ names }: { names: string[] }) {
  return names.map((name) => (
    <Badge key={name} color="teal" tt="none" flex="none">
      {name}
    </Badge>
  ));
}

export function Aliases({ model, current }: Props) {
  const { t } = useTranslation();
  const to = useProjectPaths();
  const remove = useRemoveAlias(model.id);
  const held = Object.entries(model.aliases);
  const ask = (alias: string) =>
    confirm({
      title: t("aliases.removeQuestion", { alias }),
      text: t("aliases.removeText"),
      action: t("aliases.remove"),
      onConfirm: () => remove.mutate(alias),
    });
  return (
    <Section
      title={t("aliases.title")}
      actions={
        <ForMembers>
          <DialogButton
            size="compact-sm"
            fz="xs"
            variant="default"
            leftSection={<IconTag size={14} />}
            dialog={(close) => <AliasDialog model={model} current={current} onClose={close} />}
          >
            {t("aliases.set")}
          </DialogButton>
        </ForMembers>
      }
    >
      <Stack gap={4}>
        {!held.length && <Text c="dimmed">{t("aliases.none")}</Text>}
        {held.map(([alias, number]) => (
          <Group key={alias} gap="xs" wrap="nowrap" mih={28}>
            <AliasBadges names={[alias]} />
            <TextLink to={to.model(model.id, number)}>{t("common.versionNumber", { number })}</TextLink>
            <ForMembers>
              <IconButton
                ml="auto"
                icon={IconX}
                label={t("aliases.removeNamed", { alias })}
                onClick={() => ask(alias)}
              />
            </ForMembers>
          </Group>
        ))}
      </Stack>
    </Section>
  );
}

function AliasDialog({ model, current, onClose }: Props & { onClose: () => void }) {
  const { t } = useTranslation();
  const request = useSetAlias(model.id);
  const [text, setText] = useState("");
  const alias = text.trim();
  const holder = Object.hasOwn(model.aliases, alias) ? model.aliases[alias] : undefined;
  return (
    <FormDialog
      title={t("aliases.setFor", { number: current })}
      submit={t("aliases.set")}
      request={request}
      incomplete={!/^[^./]/.test(alias) || alias.includes("/")}
      onSubmit={() => request.mutate({ alias, version: current }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Autocomplete
        data-autofocus
        label={t("aliases.alias")}
        description={t("aliases.rule")}
        maxLength={32}
        openOnFocus={false}
        data={[...new Set([...Object.keys(model.aliases), ...USUAL])]}
        value={text}
        onChange={setText}
      />
      {holder !== undefined && holder !== current && <Text>{t("aliases.moves", { number: holder })}</Text>}
    </FormDialog>
  );
}
