import { Box, MultiSelect, SegmentedControl, Select, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Input } from "@/features/batches/columns";

const MOST_OPTIONS = 200;

interface KeepProps {
  columns: string[];
  /** Null keeps them all. */
  value: string[] | null;
  onChange: (keep: string[] | null) => void;
}

export function KeepField({ columns, value, onChange }: KeepProps) {
  const { t } = useTranslation();
  return (
    <Stack gap={6} align="stretch">
      <SegmentedControl
        aria-label={t("batches.keep")}
        data={(["all", "some"] as const).map((each) => ({ value: each, label: t(`batches.keeps.${each}`) }))}
        value={value ? "some" : "all"}
        onChange={(next) => onChange(next === "all" ? null : [])}
      />
      {value && (
        <MultiSelect
          aria-label={t("batches.keptColumns")}
          searchable
          hidePickedOptions
          limit={MOST_OPTIONS}
          placeholder={value.length ? undefined : t("batches.keepsNone")}
          data={columns}
          value={value}
          onChange={onChange}
        />
      )}
    </Stack>
  );
}

interface InputProps {
  inputs: Input[];
  columns: string[];
  value: Map<string, string[]>;
  onChange: (chosen: Map<string, string[]>) => void;
}

export function InputFields({ inputs, columns, value, onChange }: InputProps) {
  const { t } = useTranslation();
  const shared = { searchable: true, limit: MOST_OPTIONS, data: columns, size: "xs" };
  if (!inputs.length) return null;
  return (
    <Box role="group" aria-label={t("batches.inputs")}>
      <Text size="xs" c="dimmed" mb={6}>
        {t("batches.inputsText")}
      </Text>
      <Stack gap={6} mah={170} style={{ overflowY: "auto" }}>
        {inputs.map(({ name, shape }) => {
          const chosen = value.get(name) ?? [];
          const choose = (next: string[]) => onChange(new Map(value).set(name, next));
          return shape ? (
            <MultiSelect
              key={name}
              {...shared}
              hidePickedOptions
              label={`${name} [${shape.join(", ")}]`}
              placeholder={chosen.length ? undefined : t("batches.automatic")}
              value={chosen}
              onChange={choose}
            />
          ) : (
            <Select
              key={name}
              {...shared}
              label={name}
              placeholder={t("batches.automatic")}
              value={chosen[0] ?? null}
              onChange={(column) => choose(column === null ? [] : [column])}
            />
          );
        })}
      </Stack>
    </Box>
  );
}
