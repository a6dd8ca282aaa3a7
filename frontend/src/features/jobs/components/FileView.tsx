import { Box, Code, Image, Stack, Text } from "@mantine/core";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { Loaded } from "@/components/Loaded";
import { useText } from "@/features/jobs/api/texts";
import { type Piece, piecesOf } from "@/features/jobs/notebook";

const LONGEST_SHOWN = 200_000;
const MONO = { m: 0, fz: 12.5, lh: 1.6, ff: "monospace" };

export const VIEWABLE = /\.(ipynb|txt|log|json|jsonl|ya?ml|csv|tsv|md|py|toml)$/i;

/** A text file with its lines numbered, or a notebook with its outputs. */
export function FileView({ url, path }: { url: string; path: string }) {
  return <Loaded query={useText(url)}>{({ text }) => <Content text={text} path={path} />}</Loaded>;
}

function Content({ text, path }: { text: string | null; path: string }) {
  const { t } = useTranslation();
  const pieces = useMemo(() => (text && /\.ipynb$/i.test(path) ? piecesOf(text) : null), [text, path]);
  if (!text) return <Text c="dimmed">{t(text === null ? "jobs.viewer.notText" : "jobs.viewer.empty")}</Text>;
  if (pieces) {
    return (
      <Stack gap="xs">
        {pieces.map((piece, index) => (
          <NotebookPiece key={index} {...piece} />
        ))}
      </Stack>
    );
  }
  const lines = text
    .slice(0, LONGEST_SHOWN)
    .trimEnd()
    .split(/\r\n?|\n/);
  return (
    <>
      <Box display="flex" tabIndex={0} mah="70vh" style={{ gap: 16, overflow: "auto" }}>
        <Box component="pre" {...MONO} c="dimmed" ta="right" aria-hidden style={{ userSelect: "none" }}>
          {lines.map((_, index) => index + 1).join("\n")}
        </Box>
        <Box component="pre" {...MONO}>
          {lines.join("\n")}
        </Box>
      </Box>
      {text.length > LONGEST_SHOWN && (
        <Text size="xs" c="dimmed" mt="xs">
          {t("jobs.viewer.clipped")}
        </Text>
      )}
    </>
  );
}

function NotebookPiece({ kind, content }: Piece) {
  const { t } = useTranslation();
  if (kind === "image") {
    return <Image src={content} alt={t("jobs.viewer.figure")} w="auto" maw="100%" bg="white" mr="auto" />;
  }
  const shown = content.slice(0, LONGEST_SHOWN).trimEnd();
  if (kind === "markdown") return <Text style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>{shown}</Text>;
  if (kind === "code")
    return (
      <Code block fz={12.5}>
        {shown}
      </Code>
    );
  return (
    <Box
      component="pre"
      {...MONO}
      px="xs"
      mah={360}
      c={kind === "error" ? "red" : undefined}
      style={{ overflow: "auto" }}
    >
      {shown}
    </Box>
  );
}
