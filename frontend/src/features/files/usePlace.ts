import { useSearchParams } from "react-router";

/** Where in a folder the user is, kept in the address beside whatever else the page keeps there. */
export function usePlace() {
  const [params, setParams] = useSearchParams();
  const changed = (changes: Record<string, string>) =>
    new URLSearchParams(
      Object.entries({ ...Object.fromEntries(params), page: "", ...changes }).filter(([, value]) => value),
    );
  return {
    path: params.get("path") ?? "",
    hidden: params.has("hidden"),
    linkTo: (path: string) => `?${changed({ path, search: "" })}`,
    setHidden: (shown: boolean) => setParams(changed({ hidden: shown ? "1" : "" }), { replace: true }),
  };
}
