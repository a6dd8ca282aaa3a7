import { useIntersection } from "@mantine/hooks";

/** Whether an element is on screen or nearly. A chart elsewhere asks the server for nothing. */
export function useSeen() {
  const { ref, entry } = useIntersection<HTMLDivElement>({ rootMargin: "600px" });
  return [ref, entry?.isIntersecting ?? false] as const;
}
