export const ENTRY = "predict.py";
/** The path of all of a job's files. */
export const WHOLE = ".";

/** Hidden files, such as .env, may hold secrets, so they never leave the browser. */
export const isLitter = (path: string) => /(^|\/)(\.[^/]|__pycache__\/|__MACOSX\/)/.test(path);

/** Whether a predict.py lies at the top of these files, or of the one folder that holds them. */
export function hasEntry(paths: string[]): boolean {
  const tops = new Set(paths.map((path) => path.split("/")[0]));
  return paths.includes(ENTRY) || (tops.size === 1 && paths.includes(`${[...tops][0]}/${ENTRY}`));
}

export const mayHoldCode = (filename: string) => /\.(py|zip|tar|tgz|gz|bz2|xz)$/i.test(filename);

/** Every folder that holds one of these files, and then the files. */
export function placesOf(paths: string[]): string[] {
  const folders = paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => `${path.slice(0, index)}/`));
  return [...[...new Set(folders)].sort(), ...paths];
}

const STARTS: [RegExp, (file: string) => string][] = [
  [
    /\.(joblib|pkl|pickle|sav)$/i,
    (file) => `import joblib


def load(folder):
    return joblib.load(folder / ${file})


def predict(model, inputs):
    return model.predict(inputs)
`,
  ],
  [
    /(^|\/)model\.skops$/,
    (file) => `import mlflow.sklearn


def load(folder):
    return mlflow.sklearn.load_model(str((folder / ${file}).parent))


def predict(model, inputs):
    return model.predict(inputs)
`,
  ],
  [
    /\.(pt|pth|ckpt)$/i,
    (file) => `import torch

EXAMPLE = torch.arange(8.0).reshape(2, 4)  # Two rows, in the shape that the model takes.


def load(folder):
    return torch.load(folder / ${file}, map_location="cpu", weights_only=False).eval()


@torch.no_grad()
def predict(model, inputs):
    return model(torch.from_numpy(inputs))
`,
  ],
  [
    /$/,
    (file) => `EXAMPLE = [{"x": 1.5}, {"x": 2.5}]  # A few rows, as predict takes them.


def load(folder):
    return (folder / ${file}).read_bytes()


def predict(model, rows):
    raise NotImplementedError("Return a prediction for each row.")
`,
  ],
];

/** A predict.py to start from, for the likeliest of the files at `place`. `paths` go from the largest down. */
export function startFor(paths: string[], place: string): string {
  const inside = paths.flatMap((path) => {
    if (path === place) return [path.slice(path.lastIndexOf("/") + 1)];
    if (place === WHOLE) return [path];
    return place.endsWith("/") && path.startsWith(place) ? [path.slice(place.length)] : [];
  });
  for (const [suffix, start] of STARTS) {
    const file = inside.find((path) => suffix.test(path));
    if (file) return start(JSON.stringify(file));
  }
  return "";
}
