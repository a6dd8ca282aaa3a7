import { Button, Group, Select, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus, IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { Section } from "@/components/Section";
import type { Knob, Source } from "@/features/sweeps/api/sources";
import { type Row, rowFor } from "@/features/sweeps/rows";
import { useServerText } from "@/i18n/useServerText";

import { DimensionRow } from "./DimensionRow";

interface Props {
  kind: Source["kind"];
  knobs: Knob[];
  rows: Row[];
  onChange: (rows: Row[]) => void;
}

const NAME = /^\w[\w./-]*$/;
// What people tune most, offered as buttons beside the full list.
const USUAL = /\.(learning_rate|units|filters|repeat|batch_size|leaves|l2)$/;
const MOST_OFFERED = 8;

export function SpaceFields({ kind, knobs, rows, onChange }: Props) {
  const { t } = useTranslation();
  const serverText = useServerText();
  const [typed, setTyped] = useState("");
  const isCanvas = kind === "pipeline";
  const knobOf = (name: string) => knobs.find((knob) => knob.name === name);
  const titleOf = (knob: Knob) =>
    [knob.group, serverText(`${knob.text_key}.title`, knob.title)].filter(Boolean).join(" › ");
  const optionsOf = (some: Knob[]) => some.map((knob) => ({ value: knob.name, label: titleOf(knob) }));
  const taken = new Set(rows.flatMap(({ name, also }) => [name, ...also]));
  const free = knobs.filter(({ name }) => !taken.has(name));
  const offered = isCanvas
    ? free.filter(({ name, applies }) => applies && USUAL.test(name)).slice(0, MOST_OFFERED)
    : free;
  const newName = typed.trim().replace(/^--/, "");
  const mayAdd = NAME.test(newName) && !taken.has(newName);

  function add(name: string) {
    onChange([...rows, rowFor(name, knobOf(name))]);
    setTyped("");
  }

  return (
    <Section title={t("sweeps.form.space")} description={t(`sweeps.form.spaceText.${kind}`)}>
      <Stack gap="sm">
        {rows.map((row) => {
          const knob = knobOf(row.name);
          const alike = knobs.filter(
            (other) => row.also.includes(other.name) || (!taken.has(other.name) && other.kind === knob?.kind),
          );
          return (
            <DimensionRow
              key={row.name}
              row={row}
              knob={knob}
              title={isCanvas && knob ? titleOf(knob) : row.name}
              partners={isCanvas ? optionsOf(alike) : undefined}
              onChange={(changed) => onChange(rows.map((other) => (other === row ? changed : other)))}
              onRemove={() => onChange(rows.filter((other) => other !== row))}
            />
          );
        })}
        {offered.length > 0 && (
          <Group gap={6}>
            {offered.map((knob) => (
              <Button
                key={knob.name}
                variant="light"
                size="compact-sm"
                leftSection={<IconPlus size={14} />}
                onClick={() => add(knob.name)}
              >
                {titleOf(knob)}
              </Button>
            ))}
          </Group>
        )}
        {isCanvas ? (
          <Select
            key={rows.length}
            searchable
            aria-label={t("sweeps.form.addParameter")}
            placeholder={t("sweeps.form.findParameter", { count: free.length })}
            nothingFoundMessage={t("list.noMatch")}
            leftSection={<IconSearch size={15} />}
            data={optionsOf(free)}
            value={null}
            onChange={(name) => name && add(name)}
          />
        ) : (
          <Group gap="xs" wrap="nowrap">
            <TextInput
              flex={1}
              aria-label={t("sweeps.form.addParameter")}
              placeholder={t("sweeps.form.optionHint")}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
              onKeyDown={({ key }) => key === "Enter" && mayAdd && add(newName)}
            />
            <Button variant="default" disabled={!mayAdd} onClick={() => add(newName)}>
              {t("common.add")}
            </Button>
          </Group>
        )}
        {!isCanvas && rows.some(({ mode }) => mode !== "values") && (
          <Text size="xs" c="dimmed">
            {t("sweeps.form.wholeNumbers")}
          </Text>
        )}
      </Stack>
    </Section>
  );
}
