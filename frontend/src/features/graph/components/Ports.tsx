import { Handle, Position, useConnection, useNodeId } from "@xyflow/react";
import type { CSSProperties } from "react";
import { useTranslation } from "react-i18next";

import { portColor } from "@/features/catalogue/looks";
import type { PortSpec } from "@/features/catalogue/types";
import { CARD_WIDTH } from "@/features/graph/edits";
import { useServerText } from "@/i18n/useServerText";

import type { ComponentNode } from "./ComponentCard";
import classes from "./ports.module.css";

interface Props {
  side: "source" | "target";
  ports: PortSpec[];
  connectable: boolean;
  faulty?: (string | null)[];
}

/** With more ports than this on an edge, only a letter or two of each name would fit. */
const MOST_NAMED = 4;

/** One edge of a card. While a wire is being drawn, the ports that can take it stand out. */
export function Ports({ side, ports, connectable, faulty = [] }: Props) {
  const { t } = useTranslation();
  const text = useServerText();
  const node = useNodeId();
  const offered = useConnection<ComponentNode, string | undefined>(({ fromNode, fromHandle }) => {
    if (!fromNode || fromNode.id === node || fromHandle.type === side) return undefined;
    const origin = side === "target" ? fromNode.data.outputs : fromNode.data.inputs;
    return origin.find((port) => port.name === fromHandle.id)?.type;
  });

  return ports.map(({ name, type, optional }, index) => (
    <Handle
      key={name}
      id={name}
      type={side}
      position={side === "source" ? Position.Bottom : Position.Top}
      isConnectable={connectable}
      className={classes.port}
      style={{ left: `${(100 * (index + 1)) / (ports.length + 1)}%`, "--port": portColor(type) } as CSSProperties}
      title={t(side === "source" ? "canvas.gives" : optional ? "marks.mayTake" : "canvas.takes", {
        type: text(`ports.${type}`, type),
      })}
      data-optional={optional || undefined}
      data-fault={faulty.includes(name) || undefined}
      data-offer={offered && (offered === type ? "fits" : "refuses")}
    >
      {ports.length > 1 && ports.length <= MOST_NAMED && (
        <span className={classes.name} style={{ maxWidth: CARD_WIDTH / (ports.length + 1) - 14 }}>
          {text(`ports.${name}`, name.replaceAll("_", " "))}
        </span>
      )}
    </Handle>
  ));
}
