import { Select, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

import { distinctNames } from "@/features/reports/findings";

interface Props<T> {
  items: T[];
  /** The part of the address that keeps the choice. */
  param: string;
  winner?: string | null;
  /** Whether the page speaks of other models too, so that even a lone finding must name its own. */
  isOneOfSeveral: boolean;
  titleOf: (node: string) => string;
  children: (item: T, picker: ReactNode) => ReactNode;
}

/** Shows one of several findings of a kind, with a menu of the models that they are about. */
export function OneOf<T extends { node: string; model_node: string }>(props: Props<T>) {
  const { items, param, winner, isOneOfSeveral, titleOf, children } = props;
  const { t } = useTranslation();
  const [params, setParams] = useSearchParams();
  const shown =
    items.find((item) => item.node === params.get(param)) ??
    items.find((item) => item.model_node === winner) ??
    items[0];
  if (!shown) return null;

  const names = distinctNames(
    items.map(({ node, model_node }) => {
      const isShared = items.some((other) => other.model_node === model_node && other.node !== node);
      return { node, name: isShared ? `${titleOf(model_node)} · ${titleOf(node)}` : titleOf(model_node) };
    }),
  );
  const picker = (
    <Select
      size="xs"
      w={190}
      aria-label={t("findings.model")}
      allowDeselect={false}
      data={items.map(({ node }, place) => ({ value: node, label: names[place]! }))}
      value={shown.node}
      onChange={(node) =>
        node && setParams({ ...Object.fromEntries(params), [param]: node }, { replace: true, preventScrollReset: true })
      }
    />
  );
  const name = isOneOfSeveral && (
    <Text size="xs" fw={560} maw={190} truncate>
      {names[0]}
    </Text>
  );
  return children(shown, items.length > 1 ? picker : name);
}
