import { useCallback } from "react";
import { useTranslation } from "react-i18next";

/**
 * Translates text that the server declares in English, such as a component's title, by its path in
 * `server.<language>.json`. Text with no translation is shown as the server sent it.
 */
export function useServerText(): (path: string, english: string) => string {
  const { i18n } = useTranslation();
  const { language } = i18n;
  return useCallback(
    (path, english) => {
      const text: unknown = i18n.getResource(language, "server", path);
      return typeof text === "string" ? text : english;
    },
    [i18n, language],
  );
}
