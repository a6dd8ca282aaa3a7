import { Group, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconLetterCase, IconRegex, IconSearch } from "@tabler/icons-react";
import { type KeyboardEvent, useState } from "react";
import { useTranslation } from "react-i18next";

import type { LogSearch } from "@/features/workloads/api/log";

import { Toggle } from "./Toggle";

interface Props {
  search: LogSearch;
  onChange: (changes: Partial<LogSearch>) => void;
  onStep: (by: 1 | -1) => void;
}

export function SearchField({ search, onChange, onStep }: Props) {
  const { t } = useTranslation();
  const [draft, setDraft] = useState(search.query);
  const commitSoon = useDebouncedCallback((query: string) => onChange({ query }), 350);

  function commit(changes: Partial<LogSearch>) {
    commitSoon.cancel();
    onChange({ query: draft, ...changes });
  }

  function pressed({ key, shiftKey, nativeEvent }: KeyboardEvent) {
    if (nativeEvent.isComposing) return;
    if (key === "Escape") {
      setDraft("");
      commit({ query: "" });
    } else if (key === "Enter" && draft !== search.query) commit({});
    else if (key === "Enter" && draft) onStep(shiftKey ? -1 : 1);
  }

  return (
    <TextInput
      size="xs"
      w={240}
      aria-label={t("logView.search")}
      placeholder={t("logView.search")}
      maxLength={300}
      spellCheck={false}
      value={draft}
      onChange={({ target }) => {
        setDraft(target.value);
        commitSoon(target.value);
      }}
      onKeyDown={pressed}
      leftSection={<IconSearch size={14} />}
      rightSectionWidth={54}
      rightSection={
        <Group gap={2} wrap="nowrap">
          <Toggle
            icon={IconLetterCase}
            label={t("logView.matchCase")}
            on={search.match_case}
            onChange={(match_case) => commit({ match_case })}
          />
          <Toggle
            icon={IconRegex}
            label={t("logView.regex")}
            on={search.regex}
            onChange={(regex) => commit({ regex })}
          />
        </Group>
      }
    />
  );
}
