import { useCallbackRef } from "@mantine/hooks";
import { useEffect } from "react";

type Keystroke = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

/** A keystroke's name, such as `mod+shift+z`. Shift is left out where it only picks the character, as in `?`. */
export function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }: Keystroke): string {
  const shifted = shiftKey && /^[a-z]/i.test(key);
  return [(ctrlKey || metaKey) && "mod", altKey && "alt", shifted && "shift", key.toLowerCase()]
    .filter(Boolean)
    .join("+");
}

const OVERLAY = "[role=dialog], [role=menu]";

/** Whether a field, a dialog or a menu has the keyboard. */
export function isBusy(target: EventTarget | null): boolean {
  return target instanceof Element && target.closest(`input, textarea, ${OVERLAY}`) !== null;
}

// A field in which text is typed has an undo of its own. A switch or a list has none.
const TEXT = "textarea, input:not([type=checkbox], [aria-haspopup])";
const UNDOING = ["mod+z", "mod+shift+z", "mod+y"];
const ANYWHERE = ["mod+enter", "mod+s"];

function reaches(name: string, target: EventTarget | null): boolean {
  if (!(target instanceof Element) || !isBusy(target)) return true;
  if (target.closest(OVERLAY)) return false;
  return ANYWHERE.includes(name) || (UNDOING.includes(name) && !target.matches(TEXT));
}

/** Keys for a whole page, by `nameOf`. They come before React Flow's, and give way to fields and dialogs. */
export function useShortcuts(actions: Record<string, (() => void) | false | undefined>): void {
  const listen = useCallbackRef((event: KeyboardEvent) => {
    // A browser that fills in a form sends this event without a key.
    if (!event.key || event.isComposing) return;
    const name = nameOf(event);
    const action = Object.hasOwn(actions, name) && actions[name];
    if (!action || !reaches(name, event.target)) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
  useEffect(() => {
    window.addEventListener("keydown", listen, { capture: true });
    return () => window.removeEventListener("keydown", listen, { capture: true });
  }, [listen]);
}
