import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useSearchParams } from "react-router";

/** Chooses the version that `useVersionParam` reads. It is not shown while there is only one. */
export function VersionSelect({ numbers, value }: { numbers: number[]; value: number }) {
  const { t } = useTranslation();
  const [, setParams] = useSearchParams();
  if (numbers.length < 2) return null;
  return (
    <Select
      w={130}
      aria-label={t("common.version")}
      allowDeselect={false}
      data={numbers.map((number) => ({ value: String(number), label: t("common.versionNumber", { number }) }))}
      value={String(value)}
      onChange={(version) => setParams({ version: version ?? "" })}
    />
  );
}
