import { useTranslation } from "react-i18next";

import { partsOf } from "@/features/tracking/columns";

/** Names a column in a list, where it has no heading to say what kind it is. */
export function useColumnName() {
  const { t } = useTranslation();
  return (column: string) => {
    const { kind, name } = partsOf(column)!;
    return `${name} (${t(`tracking.kinds.${kind}`)})`;
  };
}
