import { useSearchParams } from "react-router";

/** Changes some of the address's parameters, and drops those set to nothing. */
export function useParameters() {
  const [params, setParams] = useSearchParams();
  function update(changes: Record<string, string | null>) {
    // The address itself, since a change made just before this one may not have been rendered yet.
    const next = Object.entries({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });
    setParams(
      next.filter((entry): entry is [string, string] => Boolean(entry[1])),
      { replace: true, preventScrollReset: true },
    );
  }
  return [params, update] as const;
}

/** One of a few options, kept in the address. */
export function useChoice<T extends string>(name: string, options: readonly T[], fallback: T) {
  const [params, update] = useParameters();
  const chosen = options.find((option) => option === params.get(name)) ?? fallback;
  return [chosen, (value: string | null) => update({ [name]: value })] as const;
}
