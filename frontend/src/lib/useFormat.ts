import { useMemo } from "react";
import { useTranslation } from "react-i18next";

import { formatters } from "./format";

export function useFormat() {
  const { language } = useTranslation().i18n;
  return useMemo(() => formatters(language), [language]);
}
