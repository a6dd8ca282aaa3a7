/** A part of a notebook, as text or as a picture. Its HTML is never shown, since a user's code wrote it. */
export interface Piece {
  kind: "markdown" | "code" | "output" | "error" | "image";
  content: string;
}

type Loose = Record<string, unknown>;

// eslint-disable-next-line no-control-regex -- a terminal's colours
const COLOUR = /\x1b\[[0-9;]*m/g;

const text = (value: unknown) =>
  [value]
    .flat()
    .filter((part) => typeof part === "string")
    .join("");
const objects = (value: unknown) =>
  (Array.isArray(value) ? value : []).filter((item): item is Loose => typeof item === "object" && item !== null);

function outputPiece(output: Loose): Piece {
  const data = (output.data ?? {}) as Loose;
  const picture = ["image/png", "image/jpeg"].find((type) => data[type]);
  if (picture) return { kind: "image", content: `data:${picture};base64,${text(data[picture]).replace(/\s/g, "")}` };
  if (Array.isArray(output.traceback)) {
    return { kind: "error", content: output.traceback.map(text).join("\n").replace(COLOUR, "") };
  }
  // A progress bar redraws its line, of which only the last state counts.
  const shown = text(output.text ?? data["text/plain"]).replace(COLOUR, "");
  return {
    kind: "output",
    content: shown
      .split(/\r?\n/)
      .map((line) => line.split("\r").findLast(Boolean))
      .join("\n"),
  };
}

/** Null if it is no notebook. */
export function piecesOf(json: string): Piece[] | null {
  let cells: unknown;
  try {
    cells = (JSON.parse(json) as Loose).cells;
  } catch {
    return null;
  }
  if (!Array.isArray(cells)) return null;
  return objects(cells)
    .flatMap((cell): Piece[] => [
      { kind: cell.cell_type === "code" ? "code" : "markdown", content: text(cell.source) },
      ...objects(cell.outputs).map(outputPiece),
    ])
    .filter(({ content }) => content.trim());
}
