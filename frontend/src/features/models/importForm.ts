import type { Schemas } from "@/api/client";

type Image = Schemas["ImageOptions"];

/** The import's form, as typed. */
export interface ImportForm {
  name: string;
  alias: string;
  classes: string;
  takes: "own" | "columns" | "images";
  columns: string;
  target: string;
  width: number | string;
  height: number | string;
  resize: number | string;
  fit: Image["fit"];
  pixels: Image["pixels"];
  layout: Image["layout"];
  mean: string;
  std: string;
  bgr: boolean;
  output: string;
  scores: Schemas["ImportOptions"]["scores"];
  shapes: string;
  memory: number | string;
  metrics: string;
  dataset: string | null;
  /** The file with `load` and `predict`, if the model is known to have one. */
  entry: string | null;
  environment: string | null;
  gpus: number | string;
}

export const EMPTY_FORM: ImportForm = {
  name: "",
  alias: "",
  classes: "",
  takes: "own",
  columns: "",
  target: "",
  width: "",
  height: "",
  resize: "",
  fit: "crop",
  pixels: null,
  layout: null,
  mean: "",
  std: "",
  bgr: false,
  output: "",
  scores: null,
  shapes: "",
  memory: "",
  metrics: "",
  dataset: null,
  entry: null,
  environment: null,
  gpus: "",
};

export function nameFrom(filename: string): string {
  const stem = filename.split(".")[0] ?? "";
  return stem
    .replace(/[^\w-]+/g, "-")
    .replace(/^[_-]+|[_-]+$/g, "")
    .slice(0, 64);
}

/** A name on each line, or all on one line with commas. An empty line among them is kept, for the site to refuse. */
export function namesIn(text: string): string[] | null {
  const trimmed = text.trim();
  return trimmed ? trimmed.split(trimmed.includes("\n") ? "\n" : /[,，]/).map((name) => name.trim()) : null;
}

/** Empty if there are none, and undefined if one of them is no number. */
export function numbersIn(text: string): number[] | undefined {
  const numbers = text
    .split(/[\s,×x[\]()]+/)
    .filter(Boolean)
    .map(Number);
  return numbers.every(Number.isFinite) ? numbers : undefined;
}

/** Lines of `name = numbers`. Undefined if a line is not one. */
function pairsIn(text: string, most: number): [string, number[]][] | undefined {
  const pairs: [string, number[]][] = [];
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const at = line.lastIndexOf("=");
    const numbers = numbersIn(line.slice(at + 1));
    if (at < 1 || !numbers?.length || numbers.length > most) return undefined;
    pairs.push([line.slice(0, at).trim(), numbers]);
  }
  return pairs;
}

export const shapesIn = (text: string) => pairsIn(text, Infinity);
export const metricsIn = (text: string) => pairsIn(text, 1);

export const metricsText = (metrics: Record<string, number>) =>
  Object.entries(metrics)
    .map(([name, value]) => `${name} = ${value}`)
    .join("\n");

/** Undefined while a field cannot be read. */
export function requestOf(form: ImportForm): Schemas["ModelImportIn"] | undefined {
  const takesImages = form.takes === "images";
  const [shapes, metrics] = [shapesIn(form.shapes), metricsIn(form.metrics)];
  const [mean, std] = takesImages ? [numbersIn(form.mean), numbersIn(form.std)] : [[], []];
  const columns = form.takes === "columns" ? namesIn(form.columns) : null;
  if (!form.name.trim() || !shapes || !metrics || !mean || !std) return undefined;
  if (form.takes === "columns" && !columns) return undefined;
  const image: Image = {
    width: Number(form.width) || null,
    height: Number(form.height) || null,
    resize: (form.fit === "crop" && Number(form.resize)) || null,
    fit: form.fit,
    pixels: form.pixels,
    layout: form.layout,
    mean: mean.length ? mean : null,
    std: std.length ? std : null,
    bgr: form.bgr,
  };
  return {
    name: form.name.trim(),
    alias: form.alias.trim(),
    metrics: Object.fromEntries(metrics.map(([name, [value]]) => [name, value!])),
    datasets: form.dataset ? [{ dataset_id: form.dataset }] : [],
    memory_gb: Number(form.memory) || null,
    environment: form.environment,
    gpus: Number(form.gpus),
    options: {
      entry: form.entry,
      classes: namesIn(form.classes),
      columns,
      target: form.target.trim() || null,
      output: form.output.trim() || null,
      scores: form.scores,
      shapes: Object.fromEntries(shapes),
      image: takesImages ? image : null,
    },
  };
}
