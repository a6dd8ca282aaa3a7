import { useEffect, useEffectEvent } from "react";

import { type Gallery, UNLABELLED } from "./api/gallery";
import type { Browsing } from "./useBrowsing";
import type { Labelling } from "./useLabelling";

/** The keys of the labelling page. They work wherever the focus is, except in a field, a menu or a form's dialog. */
export function useLabellingKeys(gallery: Gallery, browsing: Browsing, labelling: Labelling, chooseClass: () => void) {
  function act(event: KeyboardEvent, target: HTMLElement): boolean {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) {
      if (key === "z" && !event.shiftKey) labelling.undo();
      else if (key === "a") labelling.selectPage();
      else return false;
      return true;
    }
    // By its place too, since some layouts need Shift for a digit.
    const digit = Number(/^\d$/.test(key) ? key : /^Digit(\d)$/.exec(event.code)?.[1]);
    const label = digit === 0 ? UNLABELLED : gallery.classes[digit - 1]?.id;
    if (label !== undefined) {
      if (!event.repeat) labelling.give(label);
    } else if (key === "u") labelling.undo();
    else if (key === "c" && !browsing.large) chooseClass();
    else if (key === "escape" && !browsing.large) labelling.clear();
    else if ((key === " " || key === "enter") && target.closest("a, button")) return false;
    else if (key === " " && browsing.current && !browsing.large) labelling.toggle(browsing.current.position);
    else return browsing.onKey(event);
    return true;
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    const inForm = !browsing.large && document.querySelector("[aria-modal=true]");
    if (event.altKey || inForm || target.closest("input, textarea, [role=menu]")) return;
    if (act(event, target)) event.preventDefault();
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
}
