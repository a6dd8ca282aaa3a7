import { Box, Group, UnstyledButton } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

import { TeamTag } from "@/components/TeamTag";
import type { Node } from "@/features/cluster/api/nodes";
import { byTeam, gpusOf } from "@/features/cluster/totals";
import { useAmounts } from "@/features/resources/useAmounts";

import { COOL, heatColour, HOT, IdleMark, type Look } from "./GpuTile";
import classes from "./map.module.css";

interface Props {
  nodes: Node[];
  look: Look;
  onFocus: (team: string | null) => void;
}

/** Each team with the GPUs that it holds, as a button that picks it out; then what the marks mean. */
export function MapLegend({ nodes, look, onFocus }: Props) {
  const { t } = useTranslation();
  const { amount } = useAmounts();
  const holders = nodes.filter((node) => node.online).flatMap((node) => node.holders);
  const [least, most] = look.shading === "temperature" ? [`${COOL}°C`, `${HOT}°C`] : ["0%", "100%"];
  const key = (name: string, mark: ReactNode) => (
    <Group gap={5}>
      <span className={classes.square}>{mark}</span>
      {name}
    </Group>
  );
  return (
    <Group justify="space-between" gap="xs">
      <Group gap={6}>
        {byTeam(holders, gpusOf).map(({ id, name, amount: gpus }) => (
          <UnstyledButton
            key={id}
            className={classes.team}
            aria-pressed={look.focus === id}
            onClick={() => onFocus(look.focus === id ? null : id)}
          >
            <TeamTag id={id}>{name}</TeamTag> <b>{amount(gpus)}</b>
          </UnstyledButton>
        ))}
      </Group>
      <Group gap="md" fz="xs" c="dimmed">
        {look.shading === "team" ? (
          <>
            {key(t("cluster.free"), null)}
            {key(t("cluster.fraction"), <span className={classes.fill} style={{ width: "50%" }} />)}
          </>
        ) : (
          <Group gap={5}>
            {least}
            <Box w={80} h={10} bdrs={3} bg={`linear-gradient(to right, ${heatColour(0)}, ${heatColour(1)})`} />
            {most}
          </Group>
        )}
        {key(t("cluster.borrowed"), <span className={classes.fill} data-borrowed />)}
        {key(t("cluster.idle"), <IdleMark />)}
      </Group>
    </Group>
  );
}
