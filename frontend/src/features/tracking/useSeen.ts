import { useCallback, useState } from "react";

/** Whether an element is on screen or nearly. A chart elsewhere asks the server for nothing. */
export function useSeen() {
  const [seen, setSeen] = useState(false);
  const ref = useCallback((element: HTMLDivElement | null) => {
    if (!element) return;
    // A busy page gets several changes at once, oldest first. Mantine's hook keeps the oldest.
    const observer = new IntersectionObserver((changes) => setSeen(changes.at(-1)?.isIntersecting ?? false), {
      rootMargin: "600px",
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, seen] as const;
}
