import type { Schemas } from "@/api/client";
import type { Job } from "@/features/jobs/api/jobs";
import { joinArguments, splitArguments } from "@/features/jobs/arguments";
import { type Choice, fromRequest, toRequest, USUAL } from "@/features/workloads/choice";

/** The fields of the form for a new job. */
export interface Draft {
  snapshotId: string | null;
  /** A path, or "-m" and a module. Empty for the snapshot's default. */
  entry: string;
  line: string;
  name: string;
  keep: string;
  /** "code" takes the code's requirements.txt if it has one, and "lock" the versions of the job that is edited. */
  packages: "code" | "node" | "lock" | "environment";
  environment: string | null;
  datasets: { id: string | null; version: number | string; path: string }[];
  shared: boolean;
  variables: { name: string; value: string }[];
  secrets: { variable: string; name: string | null }[];
  hardware: Choice;
}

export const BLANK: Draft = {
  snapshotId: null,
  entry: "",
  line: "",
  name: "",
  keep: "",
  packages: "code",
  environment: null,
  datasets: [],
  shared: false,
  variables: [],
  secrets: [],
  hardware: USUAL,
};

export function draftOf(job: Job): Draft {
  return {
    snapshotId: job.snapshot?.id ?? null,
    entry: !job.snapshot ? "" : job.module ? `-m ${job.module}` : job.filename,
    line: joinArguments(job.arguments),
    name: job.name,
    keep: joinArguments(job.keep),
    packages: job.lock ? "lock" : "node",
    environment: null,
    datasets: job.datasets.map(({ dataset_id, number, path }) => ({ id: dataset_id, version: number, path })),
    shared: job.shared,
    variables: Object.entries(job.variables).map(([name, value]) => ({ name, value })),
    secrets: Object.entries(job.secrets).map(([variable, name]) => ({ variable, name })),
    hardware: { ...fromRequest(job.hardware), memoryGb: job.hardware.memory_gb },
  };
}

/** The names that more than one variable or secret has. */
export function repeatedNames({ variables, secrets }: Draft): Set<string> {
  const names = [...variables.map(({ name }) => name), ...secrets.map(({ variable, name }) => variable || name || "")];
  return new Set(names.filter((name, index) => name && names.indexOf(name) < index));
}

/** All of the request but its code. Null while a field is incomplete. */
export function requestOf(draft: Draft, lockId: string | undefined) {
  const [words, keep] = [splitArguments(draft.line), splitArguments(draft.keep)];
  const variables = draft.variables.filter(({ name, value }) => name || value);
  const unfinished =
    variables.some(({ name }) => !name) ||
    draft.datasets.some(({ id, path }) => !id && path) ||
    draft.secrets.some(({ name, variable }) => !name && variable) ||
    (draft.packages === "environment" && !draft.environment);
  if (!words || !keep || unfinished || repeatedNames(draft).size) return null;
  const entry = draft.entry.trim();
  const module = /^-m\s+(.+)/.exec(entry)?.[1];
  return {
    name: draft.name.trim() || null,
    entry: module ? null : entry || null,
    module,
    arguments: words,
    keep,
    variables: Object.fromEntries(variables.map(({ name, value }) => [name, value])),
    secrets: Object.fromEntries(
      draft.secrets.flatMap(({ variable, name }) => (name ? [[variable || name, name]] : [])),
    ),
    datasets: draft.datasets.flatMap(({ id, version, path }) =>
      id ? [{ dataset: id, version: Number(version) || null, path: path.trim() || null }] : [],
    ),
    shared: draft.shared,
    environment: draft.packages === "environment" ? draft.environment : null,
    requirements: draft.packages === "node" ? [] : null,
    lock_id: draft.packages === "lock" ? lockId : null,
    ...toRequest(draft.hardware),
  } satisfies Partial<Schemas["JobIn"]>;
}
