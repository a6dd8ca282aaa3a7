import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { PALETTES, useScheme } from "@/components/chart/palettes";

import type { Traffic, VersionTraffic } from "./api/traffic";

const MORE_COLOURS = ["#ae3ec9", "#1098ad", "#e64980"];

export type ShownVersion = VersionTraffic & { name: string; colour: string };

/** Each version's name and colour, which are the same in the table and in every chart. */
export function useVersions({ versions }: Traffic): ShownVersion[] {
  const { t } = useTranslation();
  const { series } = PALETTES[useScheme()];
  return useMemo(() => {
    const colours = [...series, ...MORE_COLOURS];
    return versions.map((one, index) => ({
      ...one,
      name: t(one.shadow ? "monitoring.shadow" : "common.versionNumber", { number: one.version }),
      colour: colours[index % colours.length]!,
    }));
  }, [versions, series, t]);
}
