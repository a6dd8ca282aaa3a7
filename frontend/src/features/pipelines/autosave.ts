import { hasStatus } from "@/api/errors";

export interface Draft<T> {
  document: T;
  status: "saved" | "saving" | "failed" | "conflict";
  error: Error | null;
}

const PAUSE = 600;

/**
 * Saves a document shortly after each edit. One request is in flight at a time, each naming the revision that it
 * builds on. After a conflict nothing more is sent until the user has chosen what to keep.
 */
export class Autosave<T> {
  private draft: Draft<T>;
  private stored: T;
  private sending: Promise<boolean> | null = null;
  private timer?: ReturnType<typeof setTimeout>;
  private readonly listeners = new Set<() => void>();

  constructor(
    document: T,
    /** The revision that the next save builds on. */
    public revision: number,
    /** Stores the document and gives its new revision. */
    private readonly send: (document: T, revision: number) => Promise<number>,
  ) {
    this.stored = document;
    this.draft = { document, status: "saved", error: null };
  }

  readonly current = (): Draft<T> => this.draft;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  readonly edit = (change: (document: T) => T): void => {
    const document = change(this.draft.document);
    if (document === this.draft.document) return;
    if (this.draft.status === "conflict") return this.publish({ document });
    this.publish({ document, status: "saving" });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.flush(), PAUSE);
  };

  /** Saves now, and says whether the server holds every edit. */
  readonly flush = (): Promise<boolean> => {
    clearTimeout(this.timer);
    if (this.draft.status === "conflict") return Promise.resolve(false);
    return (this.sending ??= this.drain().finally(() => (this.sending = null)));
  };

  /** Drops any unsaved edits for a document that the server holds. */
  adopt(document: T, revision: number): void {
    clearTimeout(this.timer);
    [this.stored, this.revision] = [document, revision];
    this.publish({ document, status: "saved", error: null });
  }

  /** Ends a conflict by saving this draft over the document that the server holds. */
  overrule(theirs: T, revision: number): Promise<boolean> {
    [this.stored, this.revision] = [theirs, revision];
    this.publish({ status: "saving", error: null });
    return this.flush();
  }

  private async drain(): Promise<boolean> {
    try {
      while (this.stored !== this.draft.document) {
        const { document } = this.draft;
        this.publish({ status: "saving" });
        this.revision = await this.send(document, this.revision);
        this.stored = document;
      }
      this.publish({ status: "saved", error: null });
      return true;
    } catch (error) {
      this.publish({ status: hasStatus(error, 409) ? "conflict" : "failed", error: error as Error });
      return false;
    }
  }

  private publish(change: Partial<Draft<T>>): void {
    this.draft = { ...this.draft, ...change };
    this.listeners.forEach((listener) => listener());
  }
}
