import { Box, Text } from "@mantine/core";
import { useLayoutEffect, useRef } from "react";
import { useTranslation } from "react-i18next";

import { CopyButton } from "@/components/CopyButton";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import { useLog } from "@/features/workloads/api/log";

interface Props {
  title: string;
  workloadId: string;
  interval?: number;
  /** The most that the text may take, in pixels. */
  height?: number;
}

export function Log({ title, workloadId, interval, height = 216 }: Props) {
  const { t } = useTranslation();
  const log = useLog(workloadId, interval);
  return (
    <Section
      flush
      title={title}
      description={log.data?.clipped && t("log.clipped")}
      actions={log.data?.text && <CopyButton text={log.data.text} label={t("log.copy")} />}
    >
      <Loaded query={log}>
        {({ text, finished }) =>
          text ? (
            <Tail label={title} text={text} height={height} />
          ) : (
            <Text c="dimmed" px="md" pb="md">
              {t(finished ? "log.empty" : "log.waiting")}
            </Text>
          )
        }
      </Loaded>
    </Section>
  );
}

/** Follows the end of the text, unless the reader has scrolled away from it. */
function Tail({ label, text, height }: { label: string; text: string; height: number }) {
  const box = useRef<HTMLPreElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [text]);
  return (
    <Box
      component="pre"
      ref={box}
      role="log"
      aria-label={label}
      aria-live="off"
      tabIndex={0}
      m={0}
      px="md"
      py="sm"
      mah={height}
      fz={12}
      lh={1.6}
      ff="monospace"
      bg="dark.9"
      c="dark.1"
      style={{ overflowY: "auto", whiteSpace: "pre-wrap", overflowWrap: "anywhere", colorScheme: "dark" }}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
    >
      {text}
    </Box>
  );
}
