import type { Schemas } from "@/api/client";

/** What a number field holds: text while it is empty or half typed. */
export type Typed = number | string;

export const GPU_FIELDS = ["guaranteed", "borrow_limit", "monthly_hours"] as const;
export const TEAM_FIELDS = ["cpus", "memory_gb", "storage_gb"] as const;
export const USER_FIELDS = ["user_gpus", "user_cpus", "user_memory_gb"] as const;

export type GpuField = (typeof GPU_FIELDS)[number];
export type LimitField = (typeof TEAM_FIELDS | typeof USER_FIELDS)[number] | "priority_ceiling";

export interface GpuDraft extends Record<GpuField, Typed> {
  gpu_model: string;
  /** The guarantee that an empty field stands for: none, or for the default team what no other is guaranteed. */
  implied: number;
}

export interface Draft extends Record<LimitField, Typed> {
  gpus: GpuDraft[];
}

type Standing = Pick<Schemas["TeamQuotaOut"], "quota" | "is_default">;
type Capacity = Pick<Schemas["CapacityOut"], "gpu_model" | "total" | "guaranteed">;

/** The most that a team could be guaranteed, given the others' guarantees. */
export function unpromised({ quota }: Standing, { gpu_model, total, guaranteed }: Capacity): number {
  const own = quota.gpus.find((row) => row.gpu_model === gpu_model)?.guaranteed ?? 0;
  return Math.max(0, total - guaranteed + own);
}

export function draftOf(standing: Standing, capacity: Capacity[]): Draft {
  const { quota } = standing;
  return {
    gpus: capacity.map((model) => {
      const row = quota.gpus.find(({ gpu_model }) => gpu_model === model.gpu_model);
      return {
        gpu_model: model.gpu_model,
        implied: standing.is_default ? unpromised(standing, model) : 0,
        guaranteed: row?.guaranteed ?? "",
        borrow_limit: row?.borrow_limit ?? "",
        monthly_hours: row?.monthly_hours ?? "",
      };
    }),
    cpus: quota.cpus ?? "",
    memory_gb: quota.memory_gb ?? "",
    storage_gb: quota.storage_gb ?? "",
    user_gpus: quota.user_gpus ?? "",
    user_cpus: quota.user_cpus ?? "",
    user_memory_gb: quota.user_memory_gb ?? "",
    priority_ceiling: quota.priority_ceiling,
  };
}

function numberIn(typed: Typed): number | null {
  return typed === "" || Number.isNaN(Number(typed)) ? null : Number(typed);
}

/** A model whose fields are all empty has no quota. */
export function quotaOf(draft: Draft): Schemas["QuotaIn"] {
  return {
    gpus: draft.gpus
      .filter((row) => GPU_FIELDS.some((field) => numberIn(row[field]) !== null))
      .map((row) => ({
        gpu_model: row.gpu_model,
        guaranteed: numberIn(row.guaranteed) ?? row.implied,
        borrow_limit: numberIn(row.borrow_limit),
        monthly_hours: numberIn(row.monthly_hours),
      })),
    ...Object.fromEntries([...TEAM_FIELDS, ...USER_FIELDS].map((field) => [field, numberIn(draft[field])])),
    priority_ceiling: numberIn(draft.priority_ceiling) ?? 0,
  };
}
