import { Box, Group, Loader, Text } from "@mantine/core";
import { IconChevronDown, IconChevronUp, IconSortDescendingNumbers } from "@tabler/icons-react";
import { useEffect, useEffectEvent, useRef } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { IconButton } from "@/components/IconButton";
import type { LogSearch } from "@/features/workloads/api/log";
import type { Matches } from "@/features/workloads/log/useMatches";
import { useFormat } from "@/lib/useFormat";

import classes from "./log.module.css";
import { Toggle } from "./Toggle";

interface Props {
  search: LogSearch;
  found: Matches;
  line: number | null;
  onChange: (changes: Partial<LogSearch>) => void;
  onShow: (line: number) => void;
  onStep: (by: 1 | -1) => void;
}

const LEAD = 40;

export function MatchList({ search, found, line, onChange, onShow, onStep }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const { matches, place, complete, searching, error } = found;
  const list = useRef<HTMLDivElement>(null);

  // A new search goes to its first match, unless the address has named a line.
  const first = matches[0];
  const open = useEffectEvent((to: number) => line === null && onShow(to));
  useEffect(() => {
    if (first) open(first.line);
  }, [first]);

  useEffect(() => {
    const row = list.current?.children[place] as HTMLElement | undefined;
    if (row) list.current?.scrollTo({ top: row.offsetTop - 2 * row.offsetHeight });
  }, [place]);

  if (error && !first)
    return (
      <Box px="md" pb="xs">
        <ErrorNote error={error} />
      </Box>
    );

  const total = format.count(matches.length) + (complete ? "" : "+");
  const summary = first ? t("logView.place", { place: place < 0 ? "–" : format.count(place + 1), total }) : "";
  return (
    <div className={classes.matches}>
      <Group px="md" py={4} gap={4} wrap="nowrap">
        <Text role="status" size="xs" fw={560} mr="xs">
          {summary || (complete && t("logView.noMatches"))}
        </Text>
        {searching && <Loader size={12} />}
        <Text size="xs" c={error ? "red" : "dimmed"} flex={1} truncate>
          {error?.message ?? (searching && t("logView.searching", { percent: format.percent(found.progress, 0) }))}
        </Text>
        <Toggle
          icon={IconSortDescendingNumbers}
          label={t("logView.latestFirst")}
          on={search.backwards}
          onChange={(backwards) => onChange({ backwards })}
        />
        <IconButton icon={IconChevronUp} size="sm" label={t("logView.previous")} onClick={() => onStep(-1)} />
        <IconButton icon={IconChevronDown} size="sm" label={t("logView.next")} onClick={() => onStep(1)} />
      </Group>
      <div ref={list} role="group" aria-label={t("logView.matches")} className={classes.list}>
        {matches.map(({ line: number, before, match, after }, index) => (
          <button
            key={number}
            type="button"
            tabIndex={index === Math.max(0, place) ? 0 : -1}
            aria-current={index === place || undefined}
            className={classes.match}
            onClick={() => onShow(number)}
          >
            <span>{number}</span>
            <span>
              {before.length > LEAD ? `…${before.slice(-LEAD)}` : before}
              <mark>{match}</mark>
              {after}
            </span>
          </button>
        ))}
        {first && !complete && (
          <button type="button" className={classes.match} onClick={found.findMore}>
            <span />
            <span className={classes.more}>{t("logView.moreMatches")}</span>
          </button>
        )}
      </div>
    </div>
  );
}
