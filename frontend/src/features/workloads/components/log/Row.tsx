import { type CSSProperties, memo } from "react";
import { useTranslation } from "react-i18next";

import type { LogLine } from "@/features/workloads/api/log";
import { marked } from "@/features/workloads/log/marks";

import classes from "./log.module.css";

type Part = Partial<LogLine["parts"][number]> & { text: string };

// The pane is dark in both themes, so a terminal's black is drawn as grey.
const HUES: Record<string, string> = { black: "gray", magenta: "grape", white: "gray" };

interface Props {
  line: LogLine;
  current: boolean;
  needle: string;
  matchCase: boolean;
}

export const Row = memo(function Row({ line, current, needle, matchCase }: Props) {
  const parts: Part[] = line.parts.length ? line.parts : [{ text: line.text }];
  return (
    <div className={classes.row} data-line={line.number} aria-current={current || undefined}>
      {/* The style sheet draws the number, so that it is not copied with the text. */}
      <span className={classes.number} data-number={line.number} aria-hidden />
      <span className={classes.text}>
        {marked(parts, needle, matchCase).map((part, index) =>
          part.marked ? (
            <mark key={index}>{part.text}</mark>
          ) : (
            <span key={index} style={looksOf(part)}>
              {part.text}
            </span>
          ),
        )}
        {line.clipped && <Clipped />}
        {"\n"}
      </span>
    </div>
  );
});

function Clipped() {
  const { t } = useTranslation();
  return <span className={classes.aside}>{t("logView.clipped")}</span>;
}

function looksOf({ colour, background, bold, dim, underline }: Part): CSSProperties {
  return {
    color: shade(colour, colour === "white" ? 0 : colour === "black" ? 5 : 4),
    background: shade(background, 9),
    fontWeight: bold ? 700 : undefined,
    opacity: dim ? 0.7 : undefined,
    textDecoration: underline ? "underline" : undefined,
  };
}

function shade(colour: string | null | undefined, depth: number): string | undefined {
  if (!colour) return undefined;
  return colour.startsWith("#") ? colour : `var(--mantine-color-${HUES[colour] ?? colour}-${depth})`;
}
