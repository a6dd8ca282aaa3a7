import { useQuery } from "@tanstack/react-query";
import { useCallback } from "react";

import { api, unwrap } from "@/api/client";
import { translateCatalogue } from "@/features/catalogue/translate";
import type { Catalogue } from "@/features/catalogue/types";
import { useServerText } from "@/i18n/useServerText";

/** The components and layers, with their titles and descriptions in the reader's language. */
export function useCatalogue() {
  const text = useServerText();
  return useQuery({
    queryKey: ["catalogue"],
    queryFn: () => unwrap(api.GET("/api/v1/catalogue")),
    select: useCallback((catalogue: Catalogue) => translateCatalogue(catalogue, text), [text]),
    staleTime: Infinity,
  });
}
