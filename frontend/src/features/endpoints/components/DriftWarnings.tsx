import { Alert } from "@mantine/core";
import { IconChartHistogram } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { TextLink } from "@/components/TextLink";
import { useDriftWarnings } from "@/features/endpoints/api/drift";
import { useProjectPaths } from "@/lib/route";

const MOST_NAMED = 5;

export function DriftWarnings({ endpointId }: { endpointId: string }) {
  const { t, i18n } = useTranslation();
  const home = useProjectPaths().endpoint(endpointId);
  return useDriftWarnings(endpointId).data?.items.map(({ version, inputs, outputs }) => {
    const all = [...inputs, ...outputs];
    const named = all.slice(0, MOST_NAMED).map((name) => `“${name}”`);
    if (all.length > MOST_NAMED) named.push(t("drift.more", { number: all.length - MOST_NAMED }));
    const names = new Intl.ListFormat(i18n.language).format(named);
    return (
      <Alert key={version} color="orange" icon={<IconChartHistogram />} py="sm" style={{ overflowWrap: "anywhere" }}>
        {t("drift.warning", { number: version, names })}{" "}
        <TextLink to={`${home}/drift?version=${version}`}>{t("drift.see")}</TextLink>
      </Alert>
    );
  });
}
