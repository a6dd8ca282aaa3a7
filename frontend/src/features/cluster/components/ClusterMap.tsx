import { SegmentedControl, Stack, TextInput } from "@mantine/core";
import { IconLayoutGrid, IconGridDots, IconSearch } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { IconButton } from "@/components/IconButton";
import { Section } from "@/components/Section";
import type { Node } from "@/features/cluster/api/nodes";
import { sum } from "@/features/usage/series";
import { useChoice, useParameters } from "@/lib/choice";
import { useTeamColour } from "@/lib/teamColours";

import { type Look, SHADINGS } from "./GpuTile";
import classes from "./map.module.css";
import { MapLegend } from "./MapLegend";
import { NodeCard } from "./NodeCard";

const MOST_IN_DETAIL = { gpus: 48, nodes: 8 };

interface Props {
  nodes: Node[];
  idle: ReadonlySet<string>;
  onOpen: (id: string) => void;
}

function matches(node: Node, search: string): boolean {
  const words = [
    node.name,
    ...node.devices.map((device) => device.model),
    ...node.holders.flatMap((holder) => [holder.name, holder.owner, holder.team]),
  ];
  return words.some((word) => word?.toLowerCase().includes(search));
}

export function ClusterMap({ nodes, idle, onOpen }: Props) {
  const { t } = useTranslation();
  const gpus = sum(nodes.map((node) => node.gpus));
  const large = gpus > MOST_IN_DETAIL.gpus || nodes.length > MOST_IN_DETAIL.nodes;
  const [shading, setShading] = useChoice("colour", SHADINGS, "team");
  const [size, setSize] = useChoice("tiles", ["small", "large"], large ? "small" : "large");
  const [params, update] = useParameters();
  const [search, setSearch] = useState("");
  const colourOf = useTeamColour();
  const chosen = params.get("team");
  // A team that no longer holds a GPU has no button to be let go with.
  const focus = nodes
    .flatMap((node) => node.holders)
    .find((h) => h.team_id === chosen && h.gpu_indices.length)?.team_id;
  const compact = size === "small";
  const look = useMemo(
    (): Look => ({ shading, compact, colourOf, idle, focus }),
    [shading, compact, colourOf, idle, focus],
  );
  const shown = nodes.filter((node) => matches(node, search.trim().toLowerCase()));

  return (
    <Section
      title={t(gpus > 0 ? "cluster.map" : "nav.nodes")}
      description={t("cluster.mapText")}
      actions={
        <>
          {large && (
            <TextInput
              type="search"
              size="xs"
              w={230}
              aria-label={t("cluster.search")}
              placeholder={t("cluster.search")}
              leftSection={<IconSearch size={14} />}
              value={search}
              onChange={(event) => setSearch(event.target.value)}
            />
          )}
          {gpus > 0 && (
            <>
              <SegmentedControl
                size="xs"
                aria-label={t("cluster.shading")}
                data={SHADINGS.map((value) => ({ value, label: t(`cluster.shadings.${value}`) }))}
                value={shading}
                onChange={setShading}
              />
              <IconButton
                icon={compact ? IconLayoutGrid : IconGridDots}
                label={t(compact ? "cluster.largeTiles" : "cluster.smallTiles")}
                onClick={() => setSize(compact ? "large" : "small")}
              />
            </>
          )}
        </>
      }
    >
      <Stack gap="sm" className={classes.map} data-shading={shading}>
        {gpus > 0 && <MapLegend nodes={nodes} look={look} onFocus={(team) => update({ team })} />}
        {shown.length === 0 && (
          <Empty icon={IconSearch} color="gray" title={t("list.noMatch")} text={t("list.noMatchText")} />
        )}
        <div
          className={classes.nodes}
          data-compact={compact || undefined}
          data-single={nodes.length === 1 || undefined}
        >
          {shown.map((node) => (
            <NodeCard key={node.id} node={node} look={look} onOpen={onOpen} />
          ))}
        </div>
      </Stack>
    </Section>
  );
}
