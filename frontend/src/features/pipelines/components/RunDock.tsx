import { Button, Group, Text } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { IconChevronDown, IconChevronUp } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import type { GraphNode } from "@/features/graph/types";
import { useEditing } from "@/features/pipelines/editing";

import classes from "./editor.module.css";
import { OutputPanel } from "./OutputPanel";
import { RunLine } from "./RunLine";

const BAR = 40;
const LEAST = 120;
const KEY_STEPS: Record<string, number> = { ArrowUp: 40, ArrowDown: -40 };

interface Props {
  node: GraphNode | undefined;
  opened: boolean;
  onToggle: () => void;
  onShow: (node: string) => void;
}

/** Under the canvas: a line about the latest run, and the selected node's output. */
export function RunDock({ node, opened, onToggle, onShow }: Props) {
  const { t } = useTranslation();
  const { runs } = useEditing();
  const [height, keep] = useLocalStorage({ key: "preview height", defaultValue: 300, getInitialValueInEffect: false });
  const resize = (wanted: number) => keep(Math.round(Math.max(LEAST, Math.min(wanted, innerHeight - 200))));
  const Chevron = opened ? IconChevronDown : IconChevronUp;
  return (
    <div className={`${classes.dock} nokey`}>
      {opened && (
        <div
          role="separator"
          tabIndex={0}
          aria-label={t("dock.resize")}
          aria-valuenow={height}
          className={classes.grip}
          onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
          onPointerMove={({ currentTarget, pointerId, clientY }) =>
            currentTarget.hasPointerCapture(pointerId) && resize(innerHeight - clientY - BAR)
          }
          onKeyDown={({ key }) => resize(height + (KEY_STEPS[key] ?? 0))}
        />
      )}
      <Group component="section" aria-label={t("dock.latest")} h={BAR} pl="md" pr={6} gap={8} wrap="nowrap">
        {runs.latest ? (
          <RunLine key={runs.latest.id} run={runs.latest} onShow={onShow} />
        ) : (
          <Text size="xs" c="dimmed" flex={1}>
            {t("dock.noRuns")}
          </Text>
        )}
        <Button
          size="compact-sm"
          fz="xs"
          variant="default"
          flex="none"
          aria-expanded={opened}
          rightSection={<Chevron size={14} />}
          onClick={onToggle}
        >
          {t("dock.preview")}
        </Button>
      </Group>
      {opened && (
        <section aria-label={t("dock.preview")} className={classes.preview} style={{ height }}>
          <OutputPanel node={node} />
        </section>
      )}
    </div>
  );
}
