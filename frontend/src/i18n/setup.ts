import i18next from "i18next";
import { initReactI18next } from "react-i18next";

import en from "./en";
import serverZh from "./server.zh.json";
import zh from "./zh";

declare module "i18next" {
  interface CustomTypeOptions {
    resources: { translation: typeof en };
  }
}

export const LANGUAGES = { en: "English", "zh-CN": "简体中文" };

const STORAGE_KEY = "modelyard-language";

export function chooseLanguage(language: string): void {
  localStorage.setItem(STORAGE_KEY, language);
  void i18next.changeLanguage(language);
}

function preferredLanguage(): string {
  return (localStorage.getItem(STORAGE_KEY) ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";
}

i18next.on("languageChanged", (language) => (document.documentElement.lang = language));

void i18next.use(initReactI18next).init({
  lng: preferredLanguage(),
  fallbackLng: "en",
  resources: { en: { translation: en }, "zh-CN": { translation: zh, server: serverZh } },
  // React escapes what it renders; escaping here too would show "&amp;".
  interpolation: { escapeValue: false },
});

for (const part of Object.values(import.meta.glob("./server.zh/*.json", { eager: true, import: "default" }))) {
  i18next.addResourceBundle("zh-CN", "server", part, true, true);
}
