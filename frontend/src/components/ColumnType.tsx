import { Badge } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Schemas } from "@/api/client";

type Type = Schemas["Column"]["type"];

const COLORS: Record<Type, string> = {
  integer: "blue",
  number: "blue",
  boolean: "teal",
  category: "violet",
  text: "orange",
  id: "gray",
  date: "cyan",
  datetime: "cyan",
  image: "pink",
};

export function ColumnType({ type }: { type: Type }) {
  const { t } = useTranslation();
  return (
    <Badge color={COLORS[type]} miw="max-content">
      {t(`types.${type}`)}
    </Badge>
  );
}
