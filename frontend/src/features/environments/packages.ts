export interface Package {
  name: string;
  version: string;
  /** A requirement names it. The others are what those need. */
  asked: boolean;
}

/** The name at the start of a requirement, spelt as an index compares names. */
export function packageName(requirement: string): string {
  return (/^[\w.-]+/.exec(requirement)?.[0] ?? "").replace(/[-_.]+/g, "-").toLowerCase();
}

/** A lock's versions, with those that were asked for first. */
export function packagesOf(requirements: string[], versions: string[]): Package[] {
  const names = new Set(requirements.map(packageName));
  const all = versions.map((line) => {
    const [name = "", version = ""] = line.split("==");
    return { name, version, asked: names.has(name) };
  });
  return [...all.filter(({ asked }) => asked), ...all.filter(({ asked }) => !asked)];
}
