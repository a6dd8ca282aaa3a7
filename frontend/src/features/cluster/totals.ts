import { sum } from "@/features/usage/series";

import type { Device, Holder, Node } from "./api/nodes";

export function heldShare(device: Device): number {
  return sum(device.holders.map((holder) => holder.share));
}

/** Nothing is known about the GPUs of a node that is offline, whatever it last said. */
export function readings(node: Node, device: Device) {
  const { utilisation, memory_used_mb, memory_mb, temperature } = device;
  if (!node.online) return { use: null, memory: null, temperature: null };
  return {
    use: utilisation,
    memory: memory_used_mb !== null && memory_mb ? memory_used_mb / memory_mb : null,
    temperature,
  };
}

/** What each team holds of something, the most first. */
export function byTeam(holders: Holder[], amount: (holder: Holder) => number) {
  const teams = new Map<string, { id: string; name: string; amount: number }>();
  for (const holder of holders) {
    const team = teams.get(holder.team_id) ?? { id: holder.team_id, name: holder.team, amount: 0 };
    team.amount += amount(holder);
    teams.set(team.id, team);
  }
  return [...teams.values()].filter((team) => team.amount > 0).sort((a, b) => b.amount - a.amount);
}

export function gpusOf(holder: Holder): number {
  return holder.share * holder.gpu_indices.length;
}

/** The cluster's headline figures. Only nodes that are online count. */
export function totals(nodes: Node[]) {
  const online = nodes.filter((node) => node.online);
  const holders = online.flatMap((node) => node.holders);
  const devices = online.flatMap((node) => node.devices);
  const measured = devices.filter((device) => device.holders.length > 0 && device.utilisation !== null);
  const total = (value: (node: Node) => number | null) =>
    online.some((node) => value(node) !== null) ? sum(online.map(value)) : null;
  return {
    online: online.length,
    gpus: devices.length,
    gpusHeld: sum(holders.map(gpusOf)),
    gpusBorrowed: sum(holders.filter((holder) => holder.borrowing).map(gpusOf)),
    gpusFree: online
      .filter((node) => !node.cordoned)
      .flatMap((node) => node.devices)
      .filter((device) => device.holders.length === 0).length,
    gpuUse: measured.length > 0 ? sum(measured.map((device) => device.utilisation)) / measured.length : null,
    cpus: total((node) => node.cpus) ?? 0,
    cpusHeld: total((node) => node.cpus_used) ?? 0,
    cores: total((node) => node.cores) ?? 0,
    coresBusy: total((node) => node.cores_busy),
    memory: total((node) => node.memory_mb) ?? 0,
    memoryHeld: total((node) => node.memory_allocated_mb) ?? 0,
    memoryUsed: total((node) => node.memory_used_mb),
    workloads: new Set(holders.map((holder) => holder.workload_id)).size,
  };
}
