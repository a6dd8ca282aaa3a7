import { useWindowEvent } from "@mantine/hooks";

import { isBusy } from "./useShortcuts";

interface Handlers {
  /** The selection as text, or null if nothing is selected. */
  copy: () => string | null;
  /** Deletes the selection, once it has been copied. */
  cut?: () => void;
  paste?: (text: string) => void;
}

/** Joins a canvas to the system's clipboard. These events need no permission, and work over plain HTTP. */
export function useClipboard({ copy, cut, paste }: Handlers): void {
  function write(event: ClipboardEvent): boolean {
    const text = isBusy(document.activeElement) || getSelection()?.toString() ? null : copy();
    if (text === null) return false;
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    return true;
  }
  useWindowEvent("copy", (event) => void write(event));
  useWindowEvent("cut", (event) => void (write(event) && cut?.()));
  useWindowEvent("paste", (event) => {
    if (!paste || isBusy(document.activeElement)) return;
    event.preventDefault();
    paste(event.clipboardData?.getData("text/plain") ?? "");
  });
}
