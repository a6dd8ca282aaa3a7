import {
  Box,
  Button,
  type ComboboxData,
  Group,
  MultiSelect,
  Paper,
  SegmentedControl,
  Stack,
  TagsInput,
  Text,
  TextInput,
} from "@mantine/core";
import { IconLink, IconX } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { IconButton } from "@/components/IconButton";
import type { Knob } from "@/features/sweeps/api/sources";
import { isNumeric, type Mode, type Row, valueText } from "@/features/sweeps/rows";

interface Props {
  row: Row;
  title: string;
  knob?: Knob;
  /** On the canvas, the parameters that could take the same value. A script has none. */
  partners?: ComboboxData;
  onChange: (row: Row) => void;
  onRemove: () => void;
}

const MODES: Mode[] = ["values", "range", "log"];

export function DimensionRow({ row, title, knob, partners, onChange, onRemove }: Props) {
  const { t } = useTranslation();
  const [tying, setTying] = useState(false);
  const mayRange = !partners || isNumeric(knob);
  const facts = [
    title !== row.name && row.name,
    knob?.value != null && t("sweeps.form.now", { value: valueText(knob.value) }),
  ];

  function end(field: "low" | "high" | "step") {
    return (
      <TextInput
        aria-label={t(`sweeps.form.${field}`)}
        leftSection={
          <Text size="xs" c="dimmed">
            {t(`sweeps.form.${field}`)}
          </Text>
        }
        leftSectionWidth={48}
        leftSectionPointerEvents="none"
        placeholder={field === "step" ? t("common.none") : undefined}
        value={row[field]}
        onChange={({ target }) => onChange({ ...row, [field]: target.value })}
      />
    );
  }

  function setMode(mode: Mode) {
    const numbers = row.values.filter((text) => Number.isFinite(Number(text))).sort((a, b) => Number(a) - Number(b));
    const values = row.values.length ? row.values : [...new Set([row.low, row.high])].filter(Boolean);
    onChange({ ...row, mode, values, low: row.low || (numbers[0] ?? ""), high: row.high || (numbers.at(-1) ?? "") });
  }

  return (
    <Paper role="group" aria-label={row.name} withBorder p="sm">
      <Stack gap="xs">
        <Group wrap="nowrap" gap="xs">
          <Box miw={0} flex={1}>
            <Text fw={560} truncate>
              {title}
            </Text>
            <Text size="xs" c="dimmed" truncate>
              {facts.filter(Boolean).join(" · ")}
            </Text>
          </Box>
          {mayRange && (
            <SegmentedControl
              size="xs"
              flex="none"
              data={MODES.map((value) => ({ value, label: t(`sweeps.form.modes.${value}`) }))}
              value={row.mode}
              onChange={(mode) => setMode(mode)}
            />
          )}
          <IconButton icon={IconX} label={t("sweeps.form.remove")} onClick={onRemove} />
        </Group>
        {row.mode === "values" ? (
          <TagsInput
            aria-label={t("sweeps.form.modes.values")}
            placeholder={t("sweeps.form.valuesHint")}
            splitChars={knob?.kind === "columns" || knob?.kind === "choices" || knob?.kind === "code" ? [] : [","]}
            data={knob?.choices ?? []}
            value={row.values}
            onChange={(values) => onChange({ ...row, values })}
          />
        ) : (
          <Group grow gap="xs">
            {end("low")}
            {end("high")}
            {row.mode === "range" && end("step")}
          </Group>
        )}
        {partners && (tying || row.also.length > 0) && (
          <MultiSelect
            searchable
            label={t("sweeps.form.also")}
            description={t("sweeps.form.alsoText")}
            data={partners}
            value={row.also}
            onChange={(also) => onChange({ ...row, also })}
          />
        )}
        {partners && !tying && row.also.length === 0 && knob?.kind === "integer" && (
          <Button
            variant="subtle"
            size="compact-xs"
            mr="auto"
            leftSection={<IconLink size={13} />}
            onClick={() => setTying(true)}
          >
            {t("sweeps.form.tie")}
          </Button>
        )}
      </Stack>
    </Paper>
  );
}
