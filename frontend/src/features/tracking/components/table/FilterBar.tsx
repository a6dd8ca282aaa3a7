import { Button, CloseButton, Group, Popover, Select, Stack, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconFilter, IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { isRefusal } from "@/api/errors";
import { allColumns, condition, type Keys, type Operator, operatorsOf, partsOf } from "@/features/tracking/columns";
import { SearchInput } from "@/features/tracking/components/SearchInput";
import { type RunView, STATUSES, TRASH } from "@/features/tracking/useRunView";

import { useColumnName } from "./useColumnName";

const EXAMPLE = "metrics.val_loss < 0.3 and params.optimiser = 'adam'";

export function FilterBar({ view: { which, search, keys, runs, narrow } }: { view: RunView }) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState<string | null>(null);
  const text = typed ?? which.filter;

  function apply(filter: string) {
    narrow({ filter: filter.trim() });
    setTyped(null);
  }

  return (
    <Group gap="xs" wrap="nowrap" align="flex-start">
      <SearchInput w={170} hint={t("list.search")} value={search} onChange={(search) => narrow({ search })} />
      <Select
        w={140}
        clearable
        aria-label={t("common.state")}
        placeholder={t("tracking.anyState")}
        data={[
          ...STATUSES.map((value) => ({ value, label: t(`states.${value}`) })),
          { value: TRASH, label: t("tracking.inTrash") },
        ]}
        value={which.trash ? TRASH : (which.status ?? null)}
        onChange={(status) => narrow((status === TRASH) === Boolean(which.trash) ? { status } : { status, runs: null })}
      />
      <TextInput
        flex={1}
        aria-label={t("tracking.filter")}
        placeholder={EXAMPLE}
        spellCheck={false}
        styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)", fontSize: 12 } }}
        leftSection={<IconFilter size={15} />}
        rightSection={
          text && <CloseButton size="sm" aria-label={t("tracking.clearFilter")} onClick={() => apply("")} />
        }
        error={runs.error && isRefusal(runs.error) ? runs.error.message : undefined}
        value={text}
        onChange={({ target }) => setTyped(target.value)}
        onBlur={() => typed !== null && apply(typed)}
        onKeyDown={({ key, nativeEvent }) => key === "Enter" && !nativeEvent.isComposing && apply(text)}
      />
      <ConditionButton keys={keys} onAdd={(added) => apply([text.trim(), added].filter(Boolean).join(" and "))} />
    </Group>
  );
}

function ConditionButton({ keys, onAdd }: { keys: Keys | undefined; onAdd: (condition: string) => void }) {
  const { t } = useTranslation();
  const nameOf = useColumnName();
  const [opened, { toggle, close }] = useDisclosure();
  const [column, setColumn] = useState<string | null>(null);
  const [wanted, setOperator] = useState<Operator>("=");
  const [value, setValue] = useState("");
  const parts = partsOf(column ?? "");
  const operators = operatorsOf(parts?.kind ?? "params");
  const operator = operators.includes(wanted) ? wanted : "=";
  const written = parts && condition(parts, operator, value);
  const columns = keys ? allColumns(keys) : [];
  return (
    <Popover opened={opened} onDismiss={close} position="bottom-end" shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button variant="default" leftSection={<IconPlus size={15} />} onClick={toggle}>
          {t("tracking.condition")}
        </Button>
      </Popover.Target>
      <Popover.Dropdown>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (!written) return;
            onAdd(written);
            setValue("");
            close();
          }}
        >
          <Stack gap="xs" w={320}>
            <Select
              searchable
              limit={100}
              label={t("tracking.column")}
              comboboxProps={{ withinPortal: false }}
              nothingFoundMessage={t("list.noMatch")}
              data={columns.map((each) => ({ value: each, label: nameOf(each) }))}
              value={column}
              onChange={setColumn}
            />
            <Group gap="xs" wrap="nowrap" align="flex-start">
              <Select
                w={120}
                allowDeselect={false}
                label={t("tracking.comparison")}
                comboboxProps={{ withinPortal: false }}
                data={operators.map((each) => ({
                  value: each,
                  label: each === "contains" ? t("tracking.contains") : each,
                }))}
                value={operator}
                onChange={(each) => setOperator(each ?? "=")}
              />
              <TextInput
                flex={1}
                label={t("tracking.value")}
                error={parts && value && !written ? t("tracking.needsNumber") : undefined}
                value={value}
                onChange={({ target }) => setValue(target.value)}
              />
            </Group>
            <Button type="submit" disabled={!written}>
              {t("common.add")}
            </Button>
          </Stack>
        </form>
      </Popover.Dropdown>
    </Popover>
  );
}
