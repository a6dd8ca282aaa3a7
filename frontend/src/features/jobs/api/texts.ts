import { useQuery } from "@tanstack/react-query";
import { t } from "i18next";

const LARGEST_SHOWN = 16 * 2 ** 20;

/** A download's content as text, or null if it is large or is no text. */
export function useText(url: string) {
  return useQuery({
    queryKey: ["text", url],
    queryFn: async ({ signal }) => {
      const response = await fetch(url, { signal });
      if (!response.ok) throw new Error(t("jobs.viewer.gone"));
      if (Number(response.headers.get("Content-Length")) > LARGEST_SHOWN) {
        await response.body?.cancel();
        return { text: null };
      }
      const text = await response.text();
      return { text: text.includes("\0") ? null : text };
    },
    staleTime: Infinity,
    gcTime: 0,
    retry: false,
  });
}
