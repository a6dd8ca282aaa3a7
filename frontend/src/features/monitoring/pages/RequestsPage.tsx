import { Select } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";

import { Empty } from "@/components/Empty";
import { Loaded } from "@/components/Loaded";
import { Section } from "@/components/Section";
import type { Endpoint } from "@/features/endpoints/api/endpoints";
import { useEndpointTab } from "@/features/endpoints/tabs";
import { useSetCapture } from "@/features/monitoring/api/captures";
import { CaptureList } from "@/features/monitoring/components/CaptureList";
import { useCanEdit, useProject } from "@/lib/project";
import { useFormat } from "@/lib/useFormat";

const PERCENTS = [0, 0.1, 1, 10, 100];

export function RequestsPage() {
  const { t } = useTranslation();
  const { endpoint } = useEndpointTab();
  const isMember = useCanEdit();
  return (
    <Section
      flush
      title={t("captures.title")}
      description={t("captures.description")}
      actions={isMember && <Share endpoint={endpoint} />}
    >
      <Loaded query={useProject(endpoint.project_id)}>
        {() =>
          isMember ? (
            <CaptureList endpoint={endpoint} />
          ) : (
            <Empty icon={IconLock} color="gray" title={t("captures.locked")} text={t("captures.lockedText")} />
          )
        }
      </Loaded>
    </Section>
  );
}

function Share({ endpoint: { id, capture_percent } }: { endpoint: Endpoint }) {
  const { t } = useTranslation();
  const format = useFormat();
  const set = useSetCapture(id);
  const options = [...new Set([...PERCENTS, capture_percent])].sort((a, b) => a - b);
  const label = (percent: number) =>
    percent > 0 ? t("captures.share", { percent: format.percent(percent / 100, 4) }) : t("captures.off");
  return (
    <Select
      w={170}
      aria-label={t("captures.setting")}
      allowDeselect={false}
      data={options.map((percent) => ({ value: String(percent), label: label(percent) }))}
      value={String(capture_percent)}
      onChange={(value) => set.mutate(Number(value))}
    />
  );
}
