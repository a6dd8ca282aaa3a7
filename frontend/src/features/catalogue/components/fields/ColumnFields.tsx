import { Anchor, Box, type ComboboxItem, Group, MultiSelect, Select, TagsInput, Text } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ColumnType } from "@/components/ColumnType";
import { columnsFor, suiting } from "@/features/catalogue/columns";
import { blank, storedList } from "@/features/catalogue/params";
import { plainText } from "@/lib/format";

import type { FieldProps } from "./field";
import { TypedField } from "./TypedField";

// A table may have thousands of columns; typing finds the rest.
const LISTED = 200;

function usePicker({ spec, upstream }: FieldProps, chosen: string[]) {
  const { t } = useTranslation();
  const columns = columnsFor(spec, upstream);
  const types = new Map(columns.map((column) => [column.name, column.type]));
  const offered = suiting(spec, columns).map((column) => column.name);

  function renderOption({ option: { value }, checked }: { option: ComboboxItem; checked?: boolean }) {
    const type = types.get(value);
    return (
      <Group gap={6} flex={1} miw={0} wrap="nowrap">
        {checked && <IconCheck aria-hidden size={14} style={{ flex: "none" }} />}
        <Text inherit truncate flex={1}>
          {value}
        </Text>
        <Box aria-hidden>{type && <ColumnType type={type} />}</Box>
      </Group>
    );
  }

  // A chosen column stays listed after it leaves the table, so that the user sees what the error is about.
  const data = [...new Set([...offered, ...chosen])];
  const nothingFoundMessage = t(offered.length ? "list.noMatch" : "fields.noSuitable");
  const list = { data, renderOption, nothingFoundMessage, searchable: true, limit: LISTED };
  return { known: columns.length > 0, offered, list };
}

export function ColumnField(props: FieldProps) {
  const { t } = useTranslation();
  const { spec, value, frame, onChange } = props;
  const chosen = plainText(value) || null;
  const { known, list } = usePicker(props, chosen ? [chosen] : []);
  if (!known) return <TypedField {...props} placeholder={t("fields.typeColumn")} />;
  return (
    <Select
      {...frame}
      {...list}
      clearable={spec.nullable}
      clearButtonProps={{ "aria-label": t("fields.clear"), "aria-hidden": false, tabIndex: 0 }}
      allowDeselect={spec.nullable}
      placeholder={t(spec.nullable ? "fields.noColumn" : "params.chooseColumn")}
      value={chosen}
      onChange={(name) => onChange(name ?? blank(spec))}
    />
  );
}

export function ColumnsField(props: FieldProps) {
  const { t } = useTranslation();
  const { spec, value, frame, onChange } = props;
  const [search, setSearch] = useState("");
  const chosen = Array.isArray(value) ? [...new Set(value.map(plainText))] : [];
  const { known, offered, list } = usePicker(props, chosen);
  const store = (names: string[]) => onChange(storedList(names, spec));
  if (!known) {
    return (
      <TagsInput {...frame} splitChars={[]} placeholder={t("fields.typeColumns")} value={chosen} onChange={store} />
    );
  }

  const more = offered.filter((name) => !chosen.includes(name) && name.toLowerCase().includes(search.toLowerCase()));
  const link = { component: "button", type: "button", fz: "xs" } as const;
  return (
    <div>
      <Group gap="sm" style={{ float: "right" }} mt={2} onMouseDown={(event) => event.preventDefault()}>
        {more.length > 1 && (
          <Anchor {...link} onClick={() => store([...chosen, ...more])}>
            {t("fields.addAll", { number: more.length })}
          </Anchor>
        )}
        {chosen.length > 1 && (
          <Anchor {...link} onClick={() => store([])}>
            {t("fields.clear")}
          </Anchor>
        )}
      </Group>
      <MultiSelect
        {...frame}
        {...list}
        styles={{ pillsList: { maxHeight: 150, overflowY: "auto" }, wrapper: { clear: "both" } }}
        placeholder={chosen.length ? undefined : t("params.chooseColumns")}
        searchValue={search}
        onSearchChange={setSearch}
        value={chosen}
        onChange={store}
      />
    </div>
  );
}
