import { Button } from "@mantine/core";
import { IconArrowBarToDown } from "@tabler/icons-react";
import { type KeyboardEvent, type MouseEvent, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useTranslation } from "react-i18next";

import type { LogMatch, LogSearch, LogWindow } from "@/features/workloads/api/log";

import classes from "./log.module.css";
import { Rail } from "./Rail";
import { Row } from "./Row";

/** A request to bring a line into view. Each is carried out once. */
export interface Jump {
  line: number;
  centred?: boolean;
}

interface Props {
  label: string;
  log: LogWindow;
  /** The lines are still those of the place before. */
  loading: boolean;
  height: number | string;
  following: boolean;
  jump: Jump | null;
  line: number | null;
  search: LogSearch;
  matches: LogMatch[];
  /** With null, to the end. */
  onGo: (jump: Jump | null) => void;
  /** With the first line in view, or with null at the log's end. */
  onScrolled: (top: number | null) => void;
  onMark: (line: number | null) => void;
}

const NEAR_END = 24;

/** Scrolls through the lines that are held, and keeps the reader's place while those change under it. */
export function Pane(props: Props) {
  const { label, log, loading, height, following, jump, line, search, matches, onGo, onScrolled, onMark } = props;
  const { t } = useTranslation();
  const box = useRef<HTMLDivElement>(null);
  const place = useRef({ line: 1, offset: 0, first: 1, scrollTop: 0 });
  const done = useRef<Jump | null>(null);
  const [top, setTop] = useState(1);
  const first = log.lines[0]?.number ?? 1;
  const holdsEnd = log.lines.at(-1)?.number === log.line_count;
  const holdsAll = holdsEnd && first === 1;
  const matched = useMemo(() => new Map(matches.map((match) => [match.line, match.match])), [matches]);

  useLayoutEffect(() => {
    const pane = box.current;
    if (!pane) return;
    const rowOf = (number: number) => rowAt(pane, number - first);
    if (following) {
      pane.scrollTop = pane.scrollHeight;
    } else if (jump && jump !== done.current && !loading) {
      const row = rowOf(jump.line);
      const room = jump.centred ? Math.max(0, pane.clientHeight - (row?.offsetHeight ?? 0)) / 2 : 12;
      pane.scrollTop = (row?.offsetTop ?? 0) - room;
      done.current = jump;
    } else if (first !== place.current.first) {
      pane.scrollTop = (rowOf(place.current.line)?.offsetTop ?? 0) + place.current.offset;
    } else return;
    place.current = placeIn(pane, first);
    // Other lines at the same scroll position bring no scroll event.
    setTop(place.current.line);
  }, [log.lines, first, following, jump, loading, height]);

  function scrolled(pane: HTMLElement) {
    const byReader = pane.scrollTop !== place.current.scrollTop;
    place.current = placeIn(pane, first);
    setTop(place.current.line);
    if (!byReader || (!following && jump && jump !== done.current)) return;
    const atEnd = holdsEnd && pane.scrollHeight - pane.scrollTop - pane.clientHeight < NEAR_END;
    done.current = jump;
    onScrolled(atEnd ? null : place.current.line);
  }

  function pressed(event: KeyboardEvent) {
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    onGo(event.key === "Home" ? { line: 1 } : null);
  }

  function clicked({ target }: MouseEvent) {
    const number = Number((target as HTMLElement).dataset.number);
    if (number) onMark(number === line ? null : number);
  }

  return (
    <div className={classes.frame} onKeyDown={pressed}>
      <div
        ref={box}
        role="log"
        aria-label={label}
        aria-live="off"
        aria-busy={loading}
        tabIndex={0}
        className={classes.pane}
        data-railed={!holdsAll || undefined}
        style={{ maxHeight: height, ["--digits" as string]: String(log.line_count).length }}
        onScroll={({ currentTarget }) => scrolled(currentTarget)}
        onClick={clicked}
      >
        {log.lines.map((each) => (
          <Row
            key={each.number}
            line={each}
            current={each.number === line}
            needle={search.regex ? (matched.get(each.number) ?? "") : search.query}
            matchCase={search.match_case}
          />
        ))}
      </div>
      {!holdsAll && (
        <Rail
          line={following ? log.line_count : top}
          lineCount={log.line_count}
          matches={matches}
          onChange={(to) => onGo(to >= log.line_count ? null : { line: to })}
        />
      )}
      {!following && (!log.finished || !holdsAll) && (
        <Button
          className={classes.toEnd}
          size="compact-xs"
          radius="xl"
          leftSection={<IconArrowBarToDown size={13} />}
          onClick={() => onGo(null)}
        >
          {t(log.finished ? "logView.toEnd" : "logView.follow")}
        </Button>
      )}
    </div>
  );
}

/** The nearest row, for an index that is not held. */
function rowAt(pane: HTMLElement, index: number) {
  return pane.children[Math.max(0, Math.min(index, pane.children.length - 1))] as HTMLElement | undefined;
}

/** The first line in view, and how far it has been scrolled past. Rows wrap, so they differ in height. */
function placeIn(pane: HTMLElement, first: number) {
  const { scrollTop } = pane;
  const topOf = (index: number) => rowAt(pane, index)?.offsetTop ?? 0;
  let [low, high] = [0, pane.children.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (topOf(middle) <= scrollTop) low = middle;
    else high = middle - 1;
  }
  return { line: first + low, offset: scrollTop - topOf(low), first, scrollTop };
}
