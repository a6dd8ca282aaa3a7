import i18next from "i18next";

/** Read on each request: logging in replaces the CSRF cookie, and the language can change at any time. */
export function commonHeaders(): Record<string, string> {
  return {
    "X-CSRFToken": /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "",
    // Django translates its own messages, such as those about passwords.
    "Accept-Language": i18next.language === "zh-CN" ? "zh-Hans" : "en",
  };
}
