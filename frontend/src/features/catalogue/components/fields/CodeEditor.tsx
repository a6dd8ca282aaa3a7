import { Group, Stack, Text, Textarea, TextInput, UnstyledButton } from "@mantine/core";
import { type KeyboardEvent, useRef, useState } from "react";
import { useTranslation } from "react-i18next";

import { columnsFor, spell } from "@/features/catalogue/columns";
import type { Column } from "@/features/catalogue/types";
import { plainText } from "@/lib/format";

import type { FieldProps } from "./field";
import classes from "./fields.module.css";

const OFFERED = 24;

export function CodeEditor({ spec, value, upstream, frame, rows, onChange }: FieldProps & { rows: number }) {
  const { t } = useTranslation();
  const area = useRef<HTMLTextAreaElement>(null);
  const [search, setSearch] = useState("");
  const several = !spec.port && Object.keys(upstream.inputs).length > 1;
  const tables: [string, Column[]][] = several ? Object.entries(upstream.inputs) : [["", columnsFor(spec, upstream)]];

  /** Unlike setting the value, this keeps the caret and the field's own undo. */
  function insert(text: string) {
    area.current?.focus();
    document.execCommand("insertText", false, text);
  }

  function keepIndent(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.nativeEvent.isComposing) return;
    const { value: code, selectionStart } = event.currentTarget;
    const line = code.slice(0, selectionStart).split("\n").at(-1) ?? "";
    const deeper = spec.language === "python" && line.trimEnd().endsWith(":") ? "    " : "";
    event.preventDefault();
    insert(`\n${/^[ \t]*/.exec(line)?.[0] ?? ""}${deeper}`);
  }

  return (
    <Stack gap={6}>
      <Textarea
        {...frame}
        ref={area}
        data-autofocus
        autosize
        minRows={rows}
        maxRows={Math.max(rows, 16)}
        spellCheck={false}
        autoCapitalize="off"
        wrap={spec.language === "python" ? "off" : "soft"}
        classNames={{ input: classes.code }}
        value={plainText(value)}
        onKeyDown={keepIndent}
        onChange={({ target }) => onChange(target.value || (spec.nullable ? null : ""))}
      />
      {tables.some(([, columns]) => columns.length > OFFERED) && (
        <TextInput
          size="xs"
          aria-label={t("fields.findColumn")}
          placeholder={t("fields.findColumn")}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      {tables.map(([port, columns]) => {
        const found = columns.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
        return (
          <Group key={port} role="group" aria-label={t("fields.insertColumn")} gap={4}>
            {port && (
              <Text fz={11} c="dimmed" ff="monospace">
                {port}
              </Text>
            )}
            {found.slice(0, OFFERED).map(({ name, type }) => (
              <UnstyledButton
                key={name}
                className={classes.column}
                title={t("fields.insert", { name, type: t(`types.${type}`) })}
                onClick={() => insert(spell(name, spec.language))}
              >
                {name}
              </UnstyledButton>
            ))}
          </Group>
        );
      })}
    </Stack>
  );
}
