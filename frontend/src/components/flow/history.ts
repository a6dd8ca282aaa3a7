const DEPTH = 200;
const PAUSE = 1200;

/** Undo and redo over immutable documents. The caller holds the present one. */
export class History<T> {
  private past: T[] = [];
  private future: T[] = [];
  private last: { key: string; at: number } | null = null;
  private sameEvent = false;

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  /**
   * Notes the document as it was before an edit. Edits made in one event are one step, and so are edits with one
   * `key` that follow each other without a pause, such as the keystrokes in a field.
   */
  record(before: T, key?: string): void {
    const at = Date.now();
    const continues = this.sameEvent || (this.last !== null && this.last.key === key && at - this.last.at < PAUSE);
    if (!continues) this.past = [...this.past.slice(1 - DEPTH), before];
    this.future = [];
    this.last = key === undefined ? null : { key, at };
    this.sameEvent = true;
    queueMicrotask(() => (this.sameEvent = false));
  }

  undo(present: T): T {
    return this.step(present, this.past, this.future);
  }

  redo(present: T): T {
    return this.step(present, this.future, this.past);
  }

  clear(): void {
    [this.past, this.future, this.last, this.sameEvent] = [[], [], null, false];
  }

  private step(present: T, from: T[], to: T[]): T {
    if (from.length === 0) return present;
    [this.last, this.sameEvent] = [null, false];
    to.push(present);
    return from.pop()!;
  }
}
