import type { Schemas } from "@/api/client";

/** A hardware form's fields. An empty number field holds "". */
export interface Choice {
  cpus: number | string;
  memoryGb: number | string;
  gpus: number;
  gpuModel: string;
  workers: number | string;
  minWorkers: number | string;
  hangMinutes: number | string;
  priority: number | string;
  minutes: number | string;
  retries: number | string;
  preemptible: boolean;
}

export const USUAL: Choice = {
  cpus: 1,
  memoryGb: "",
  gpus: 0,
  gpuModel: "",
  workers: 1,
  minWorkers: "",
  hangMinutes: "",
  priority: 0,
  minutes: "",
  retries: 0,
  preemptible: false,
};

/**
 * The request's fields. Memory is left out when it is empty, so that the site chooses.
 * A pipeline's run may be a gang whatever the form's number of workers, since its Train nodes ask for theirs.
 */
export function toRequest(choice: Choice, { isGang = Number(choice.workers) > 1 } = {}) {
  return {
    cpus: choice.cpus === "" ? 1 : Number(choice.cpus),
    ...(choice.memoryGb !== "" && { memory_gb: Number(choice.memoryGb) }),
    gpus: choice.gpus,
    gpu_model: choice.gpus ? choice.gpuModel : "",
    workers: Number(choice.workers) || 1,
    ...(isGang && choice.minWorkers !== "" && { min_workers: Number(choice.minWorkers) }),
    ...(isGang && choice.hangMinutes !== "" && { hang_timeout_seconds: Math.round(Number(choice.hangMinutes) * 60) }),
    priority: Number(choice.priority) || 0,
    preemptible: choice.preemptible,
    time_limit_seconds: choice.minutes === "" ? null : Math.ceil(Number(choice.minutes) * 60),
    retries: Number(choice.retries) || 0,
  };
}

/** The form's fields for a request that was stored. */
export function fromRequest(hardware: Schemas["HardwareOut"]): Choice {
  const { cpus, memory_gb, gpus, gpu_model, workers, priority, preemptible, time_limit_seconds: limit } = hardware;
  const minutes = limit === null ? "" : limit / 60;
  const sizes = { cpus, memoryGb: memory_gb || "", gpus, gpuModel: gpu_model, workers };
  const { min_workers: fewest, hang_timeout_seconds: hang } = hardware;
  const gang = { minWorkers: fewest ?? "", hangMinutes: hang == null ? "" : hang / 60 };
  return { ...sizes, ...gang, priority, minutes, retries: hardware.retries, preemptible };
}

export function gpuAmount(gpus: number): string {
  return gpus === 0.25 ? "¼" : gpus === 0.5 ? "½" : String(gpus);
}
