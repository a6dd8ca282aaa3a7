const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;
const PART = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/gs;

/** The words of a line, quoted as in a POSIX shell but with nothing expanded. Null if a quote is left open. */
export function splitArguments(line: string): string[] | null {
  if (line.replace(WORD, "").trim()) return null;
  return (line.match(WORD) ?? []).map((word) =>
    word.replace(
      PART,
      (_, double?: string, single?: string, escaped?: string) =>
        double?.replace(/\\(["\\$`])/g, "$1") ?? single ?? escaped ?? "",
    ),
  );
}

/** A line that splits into these words again, here and in a shell. */
export function joinArguments(words: string[]): string {
  const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
  return words.map((word) => (/^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : quoted(word))).join(" ");
}
