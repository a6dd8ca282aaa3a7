import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";

interface Props {
  workers: number;
  /** With null, all of them. */
  rank: number | null;
  onChange: (rank: number | null) => void;
}

const ALL = "all";

export function RankPicker({ workers, rank, onChange }: Props) {
  const { t } = useTranslation();
  const ranks = Array.from({ length: workers }, (_, rank) => ({
    value: String(rank),
    label: t("failure.worker", { rank }),
  }));
  return (
    <Select
      size="xs"
      w={124}
      aria-label={t("logView.whose")}
      allowDeselect={false}
      data={[{ value: ALL, label: t("logView.allWorkers") }, ...ranks]}
      value={rank === null ? ALL : String(rank)}
      onChange={(value) => onChange(value === ALL ? null : Number(value))}
    />
  );
}
