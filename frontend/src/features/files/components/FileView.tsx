import { Alert, Box, Stack, Text } from "@mantine/core";
import { IconFileOff, IconInfoCircle } from "@tabler/icons-react";
import { memo } from "react";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";
import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { type Piece, useFileView } from "@/features/files/api/files";

import classes from "./view.module.css";

export const VIEWABLE = /\.(ipynb|txt|log|json|jsonl|ya?ml|csv|tsv|md|py|toml|html?|png|jpe?g|gif|webp|svg)$/i;

/** The file that `url` downloads: a notebook, a document, a picture or text. It is read again when `version` changes. */
export function FileView({ url, version }: { url: string; version?: string | null }) {
  return <Loaded query={useFileView(url, version)}>{(view) => <Content view={view} />}</Loaded>;
}

const Content = memo(function Content({ view }: { view: Schemas["FileView"] }) {
  const { t } = useTranslation();
  const { kind, pieces = [], problem, clipped } = view;
  if (kind === "none") {
    const text = [problem, t("folders.view.download")].join(" ").trim();
    return <Empty icon={IconFileOff} color="gray" title={t("folders.view.notShown")} text={text} />;
  }
  if (!pieces[0]) return <Text c="dimmed">{t("folders.view.empty")}</Text>;
  return (
    <Stack gap="xs">
      {problem && (
        <Alert role="note" color="orange" p="xs" icon={<IconInfoCircle size={18} />}>
          {problem} {t("folders.view.asText")}
        </Alert>
      )}
      {kind === "text" && <Numbered piece={pieces[0]} />}
      {(kind === "document" || kind === "image") && <Shown piece={pieces[0]} />}
      {kind === "notebook" &&
        pieces.map((piece, index) => (
          <div key={index} className={classes.cell}>
            <span className={classes.prompt} aria-hidden>
              {piece.kind === "code" && `[${piece.count ?? " "}]`}
            </span>
            <Shown piece={piece} />
          </div>
        ))}
      {(clipped || pieces[0].kind === "html") && (
        <Text size="xs" c="dimmed">
          {t(clipped ? "folders.view.clipped" : "folders.view.sanitised")}
        </Text>
      )}
    </Stack>
  );
});

/** The server has sanitised the HTML of these kinds, and no other piece is ever read as HTML. */
const markup = ({ kind, content }: Piece) =>
  kind === "code" || kind === "markdown" || kind === "html"
    ? { dangerouslySetInnerHTML: { __html: content } }
    : { children: content };

function Numbered({ piece }: { piece: Piece }) {
  const lines = piece.content.trimEnd().split("\n");
  return (
    <div className={classes.numbered} tabIndex={0}>
      <pre aria-hidden>{lines.map((_, index) => index + 1).join("\n")}</pre>
      <pre className={classes.coloured} {...markup(piece)} />
    </div>
  );
}

function Shown({ piece }: { piece: Piece }) {
  const { t } = useTranslation();
  switch (piece.kind) {
    case "image":
      return <img className={classes.picture} src={piece.content} alt={t("folders.view.picture")} />;
    case "markdown":
    case "html":
      return <div className={classes.prose} data-kind={piece.kind} {...markup(piece)} />;
    case "code":
      return <pre className={`${classes.code} ${classes.coloured}`} {...markup(piece)} />;
    case "interactive":
      return (
        <Box className={classes.interactive} title={piece.content.slice(0, 300)}>
          {t("folders.view.interactive")}
        </Box>
      );
    default:
      return <pre className={classes.printed} data-kind={piece.kind} {...markup(piece)} />;
  }
}
