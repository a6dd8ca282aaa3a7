import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

import type { Curve } from "@/features/reports/types";

interface Props {
  curves: Curve[];
  curve: Curve;
  onChange: (name: string | null) => void;
}

export function ClassPicker({ curves, curve, onChange }: Props) {
  const { t } = useTranslation();
  if (curves.length < 2) return null;
  return (
    <Select
      size="xs"
      w={150}
      flex="none"
      aria-label={t("cuts.class")}
      allowDeselect={false}
      data={curves.map(({ name }) => name)}
      value={curve.name}
      onChange={onChange}
    />
  );
}
