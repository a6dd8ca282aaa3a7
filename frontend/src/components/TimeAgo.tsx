import { useTranslation } from "react-i18next";

import { useFormat } from "@/lib/useFormat";
import { useNow } from "@/lib/useNow";

export function TimeAgo({ time }: { time: string | null | undefined }) {
  const { t } = useTranslation();
  const format = useFormat();
  const now = useNow(30_000);
  if (!time) return t("common.never");
  return (
    <time dateTime={time} title={format.dateTime(time)} style={{ whiteSpace: "nowrap" }}>
      {format.ago(time, now) ?? t("common.justNow")}
    </time>
  );
}
