import { IconZzz } from "@tabler/icons-react";
import type { CSSProperties } from "react";
import { useTranslation } from "react-i18next";

import type { Device, Node } from "@/features/cluster/api/nodes";
import { heldShare, readings } from "@/features/cluster/totals";
import { useAmounts } from "@/features/resources/useAmounts";

import classes from "./map.module.css";

export const SHADINGS = ["team", "use", "memory", "temperature"] as const;

/** The temperatures, in °C, at the two ends of the scale. */
export const [COOL, HOT] = [30, 90];

const FRACTIONS: Record<number, string> = { 0.25: "¼", 0.5: "½", 0.75: "¾" };

export interface Look {
  shading: (typeof SHADINGS)[number];
  compact: boolean;
  colourOf: (team: string) => string;
  /** The workloads that count as idle. */
  idle: ReadonlySet<string>;
  /** The team beside which all else is faded. */
  focus?: string;
}

/** One GPU. Its bar is filled as far as it is held, striped if borrowed, and marked if idle. */
export function GpuTile({ node, device, look }: { node: Node; device: Device; look: Look }) {
  const { t } = useTranslation();
  const { gigabytes, model } = useAmounts();
  const { holders } = device;
  const [first, share] = [holders[0], heldShare(device)];
  const { use, memory, temperature } = readings(node, device);
  const borrowed = holders.some((holder) => holder.borrowing);
  const idle = holders.some((holder) => holder.idle_since && look.idle.has(holder.workload_id));
  const heat = { team: null, use, memory, temperature: temperature && (temperature - COOL) / (HOT - COOL) }[
    look.shading
  ];
  const colour = look.shading === "team" ? first && look.colourOf(first.team_id) : heatColour(heat);

  const whose = first?.team ?? t(node.online && !node.cordoned ? "cluster.free" : "cluster.unavailable");
  const percent = use === null ? null : `${Math.round(100 * use)}%`;
  const size = memory === null ? null : gigabytes(device.memory_used_mb ?? 0);
  const degrees = temperature === null ? null : `${Math.round(temperature)}°C`;
  const label = [
    t("nodes.gpu", { device: device.index, name: model(device.model) }),
    [FRACTIONS[share], whose].filter(Boolean).join(" "),
    borrowed && t("cluster.borrowed"),
    idle && t("cluster.idle"),
    percent,
    size,
    degrees,
  ]
    .filter(Boolean)
    .join(" · ");

  const fill = (
    <span
      className={classes.fill}
      data-borrowed={borrowed || undefined}
      style={{ width: `${100 * (look.shading === "team" || !look.compact ? share : 1)}%` }}
    />
  );
  return (
    <div
      role="img"
      aria-label={label}
      title={[label, ...holders.map((holder) => `${holder.name} · ${holder.owner}`)].join("\n")}
      className={look.compact ? classes.square : classes.tile}
      data-held={first ? "" : undefined}
      data-faded={(look.focus && look.focus !== first?.team_id) || undefined}
      style={{ "--colour": colour } as CSSProperties}
    >
      {look.compact ? (
        <>
          {fill}
          {idle && <IdleMark />}
        </>
      ) : (
        <>
          <span className={classes.bar}>{fill}</span>
          <span className={classes.whose}>
            <span>{whose}</span>
            {FRACTIONS[share]}
          </span>
          <span className={classes.use}>
            {percent ?? "–"}
            {idle && <IdleMark />}
          </span>
          <span className={classes.readings}>{[size, degrees].filter(Boolean).join(" · ")}</span>
        </>
      )}
    </div>
  );
}

export function IdleMark() {
  return <IconZzz size={14} stroke={2.4} className={classes.idle} />;
}

/** One hue from pale to deep, so that the order can be read without telling colours apart. */
export function heatColour(fraction: number | null): string | undefined {
  if (fraction === null) return undefined;
  return `color-mix(in oklab, var(--heat) ${Math.round(10 + 90 * Math.min(1, Math.max(0, fraction)))}%, var(--mantine-color-body))`;
}
