import type { Schemas } from "@/api/client";
import { type Choice, toRequest, USUAL } from "@/features/workloads/choice";

export type Size = Pick<Choice, "cpus" | "memoryGb" | "gpus" | "gpuModel">;

/** The most that one notebook could ever be given. */
export interface Room {
  cpus: number;
  memoryGb: number;
  gpus: number;
}

export interface Preset {
  name: "small" | "large" | "share" | "gpu";
  size: Size;
  allowed: boolean;
}

type Offer = Pick<Schemas["OfferOut"], "max_cpus" | "max_memory_gb" | "gpu_models">;
type Standing = Pick<Schemas["TeamQuotaOut"], "quota" | "gpus">;

// A site that no node has joined yet offers 0 of everything, and refuses no size.
const least = (offered: number, ...limits: (number | null | undefined)[]) =>
  Math.min(offered || Infinity, ...limits.map((limit) => limit ?? Infinity));

/** A notebook is never preempted, so it cannot borrow: only guaranteed GPUs count. */
export function roomFor(offer: Offer, standing?: Standing): Room {
  const quota = standing?.quota;
  const onOneNode = offer.gpu_models.map(({ model, most_on_a_node }) => {
    const use = standing?.gpus.find(({ gpu_model }) => gpu_model === model);
    return use?.monthly_hours === 0 ? 0 : Math.min(most_on_a_node, use?.guaranteed ?? Infinity);
  });
  return {
    cpus: least(offer.max_cpus, quota?.cpus, quota?.user_cpus),
    memoryGb: least(offer.max_memory_gb, quota?.memory_gb, quota?.user_memory_gb),
    gpus: Math.min(Math.max(0, ...onOneNode), quota?.user_gpus ?? Infinity),
  };
}

const PRESETS = [
  { name: "small", cpus: 1, memoryGb: 4, gpus: 0, part: 1 / 4 },
  { name: "large", cpus: 4, memoryGb: 16, gpus: 0, part: 1 / 2 },
  { name: "share", cpus: 1, memoryGb: 8, gpus: 0.25, part: 1 / 4 },
  { name: "gpu", cpus: 4, memoryGb: 16, gpus: 1, part: 1 / 2 },
] as const;

/** On a small machine or under a tight quota they shrink, so that one notebook leaves room for the jobs it submits. */
export function presetsFor(room: Room, hasGpus: boolean): Preset[] {
  const fitted = (wanted: number, most: number, part: number, floor: number) =>
    Math.min(wanted, most, Math.max(floor, Math.floor(most * part)));
  return PRESETS.filter(({ gpus }) => hasGpus || !gpus)
    .map(({ name, cpus, memoryGb, gpus, part }) => ({
      name,
      allowed: gpus <= room.gpus,
      size: {
        cpus: fitted(cpus, room.cpus, part, 1),
        memoryGb: fitted(memoryGb, room.memoryGb, part, 2),
        gpus,
        gpuModel: "",
      },
    }))
    .filter((preset, index, all) => all.findIndex(({ size }) => sameSize(size, preset.size)) === index);
}

export function sameSize(a: Size, b: Size): boolean {
  return a.cpus === b.cpus && a.memoryGb === b.memoryGb && a.gpus === b.gpus && a.gpuModel === b.gpuModel;
}

/** The team holds every GPU that this size could have. A share may still fit on a card that is partly held. */
export function gpusAreTaken({ gpus, gpuModel }: Size, standing: Standing): boolean {
  const fitting = standing.gpus.filter(({ gpu_model }) => !gpuModel || gpu_model === gpuModel);
  return gpus > 0 && fitting.every(({ guaranteed, held, borrowed }) => guaranteed - (held - borrowed) < gpus);
}

export function sizeRequest(size: Size, priority = 0) {
  return toRequest({ ...USUAL, ...size, priority });
}

export function sizeOf({ cpus, memory_gb, gpus, gpu_model }: Schemas["NotebookSizeOut"]): Size {
  return { cpus, memoryGb: memory_gb, gpus, gpuModel: gpu_model };
}
