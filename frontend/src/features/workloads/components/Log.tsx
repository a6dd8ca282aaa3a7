import { Box, Text } from "@mantine/core";
import { IconArrowsMaximize, IconArrowsMinimize } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";

import { ErrorNote } from "@/components/ErrorNote";
import { IconButton } from "@/components/IconButton";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { useLogWindow } from "@/features/workloads/api/log";
import { pageOf } from "@/features/workloads/log/pages";
import { useLogAddress } from "@/features/workloads/log/useLogAddress";
import { useMatches } from "@/features/workloads/log/useMatches";
import { useFormat } from "@/lib/useFormat";

import { LogActions } from "./log/LogActions";
import { MatchList } from "./log/MatchList";
import { type Jump, Pane } from "./log/Pane";
import { RankPicker } from "./log/RankPicker";
import { SearchField } from "./log/SearchField";

interface Props {
  title: string;
  workloadId: string;
  interval?: number;
  /** The most that the text may take, in pixels. */
  height?: number;
}

/** A log of any length. It opens at its end and follows that, until the reader scrolls away or searches. */
export function Log({ title, workloadId, interval, height = 216 }: Props) {
  const { t } = useTranslation();
  const format = useFormat();
  const { rank, choose, search, line, mark, find } = useLogAddress();
  const [jump, setJump] = useState<Jump | null>(line ? { line, centred: true } : null);
  const [page, setPage] = useState(line && pageOf(line));
  const [tall, setTall] = useState(false);
  const [shownRank, setShownRank] = useState(rank);
  const source = { workload_id: workloadId, rank };
  const log = useLogWindow(source, page, interval);
  const found = useMatches(source, search, line);
  const written = log.data?.size ? log.data : undefined;
  const workers = log.data?.workers ?? 0;

  // Each worker's lines have numbers of their own, so a place in one log means nothing in another.
  if (rank !== shownRank) {
    setShownRank(rank);
    go(null);
  }

  function go(to: Jump | null) {
    setJump(to);
    setPage(to && pageOf(to.line));
  }

  function show(line: number) {
    mark(line);
    go({ line, centred: true });
  }

  function step(by: 1 | -1) {
    const { matches, place, complete } = found;
    const next = matches[place + by] ?? (complete ? matches.at(by > 0 ? 0 : -1) : undefined);
    if (next) show(next.line);
    if (complete && !matches[place + by] && found.size !== written?.size) found.again();
  }

  return (
    <Section
      flush
      title={title}
      description={
        written &&
        `${t("logView.lines", { count: written.line_count, shown: format.count(written.line_count) })} · ${format.bytes(written.size)}`
      }
      actions={
        <>
          {(workers > 0 || rank !== null) && <RankPicker workers={workers} rank={rank} onChange={choose} />}
          {written && (
            <>
              <SearchField search={search} onChange={find} onStep={step} />
              <IconButton
                icon={tall ? IconArrowsMinimize : IconArrowsMaximize}
                label={t(tall ? "logView.shrink" : "logView.expand")}
                onClick={() => setTall(!tall)}
              />
              <LogActions source={source} log={written} onStart={() => go({ line: 1 })} />
            </>
          )}
        </>
      }
    >
      {written && search.query && (
        <MatchList search={search} found={found} line={line} onChange={find} onShow={show} onStep={step} />
      )}
      {written && log.error && (
        <Box px="md" pb="xs">
          <ErrorNote error={log.error} />
        </Box>
      )}
      <Loaded query={log}>
        {(held) =>
          held.size ? (
            <Pane
              label={title}
              log={held}
              loading={log.isPlaceholderData}
              height={tall ? "75vh" : height}
              following={page === null}
              jump={jump}
              line={line}
              search={search}
              matches={found.matches}
              onGo={go}
              onScrolled={(top) => setPage(top && pageOf(top))}
              onMark={mark}
            />
          ) : (
            <Text c="dimmed" px="md" pb="md">
              {t(held.finished ? "log.empty" : "log.waiting")}
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}
