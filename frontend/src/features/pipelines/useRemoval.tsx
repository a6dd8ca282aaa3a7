import { Button, Group } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useCallback, useEffect, useId } from "react";
import { useTranslation } from "react-i18next";

import { remove, restore } from "@/features/graph/edits";
import type { Graph } from "@/features/graph/types";

import type { Editing } from "./editing";

const OFFER_MILLISECONDS = 10_000;

/** A deletion is saved at once and takes a node's settings with it, so it comes with an offer to undo it. */
export function useRemoval(graph: Graph, edit: Editing["edit"]): Editing["remove"] {
  const { t } = useTranslation();
  const id = useId();
  useEffect(() => () => void notifications.hide(id), [id]);

  return useCallback(
    (nodes, wires) => {
      edit((now) => remove(now, nodes, wires));
      if (nodes.length === 0) return;
      const undo = () => {
        edit((now) => restore(now, graph, nodes));
        notifications.hide(id);
      };
      const message = (
        <Group justify="space-between">
          {t("canvas.deleted", { count: nodes.length })}
          <Button size="compact-sm" variant="light" onClick={undo}>
            {t("canvas.undo")}
          </Button>
        </Group>
      );
      notifications.hide(id);
      notifications.show({ id, message, autoClose: OFFER_MILLISECONDS });
    },
    [graph, edit, id, t],
  );
}
