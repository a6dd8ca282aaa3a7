import { afterEach, beforeEach, expect, test, vi } from "vitest";

import { ApiError } from "@/api/errors";

import { Autosave } from "./autosave";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** An editor of a text, and a server that takes a second to answer and refuses a stale revision. */
function open() {
  const server = { text: "", revision: 1, requests: 0, down: false };
  const editor = new Autosave<string>("", 1, async (text, revision) => {
    server.requests++;
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (server.down) throw new ApiError(0, "Unreachable");
    if (revision !== server.revision) throw new ApiError(409, "Stale");
    server.text = text;
    return ++server.revision;
  });
  return { server, editor, type: (key: string) => editor.edit((text) => text + key) };
}

test("a burst of edits is one request", async () => {
  const { server, editor, type } = open();
  [..."abc"].forEach(type);
  expect(editor.current().status).toBe("saving");
  await vi.runAllTimersAsync();
  expect([server.text, server.requests, editor.current().status]).toEqual(["abc", 1, "saved"]);
});

test("flushing waits for an edit made while a request is in flight", async () => {
  const { server, editor, type } = open();
  type("a");
  await vi.advanceTimersByTimeAsync(700);
  type("b");
  const storedWhenFlushed = editor.flush().then((saved) => saved && server.text);
  await vi.runAllTimersAsync();
  expect(await storedWhenFlushed).toBe("ab");
});

test("after a conflict the edits are kept and nothing more is sent", async () => {
  const { server, editor, type } = open();
  Object.assign(server, { text: "theirs", revision: 2 });
  type("a");
  await vi.runAllTimersAsync();
  type("b");
  expect(await editor.flush()).toBe(false);
  expect(editor.current()).toMatchObject({ document: "ab", status: "conflict" });
  expect(server).toMatchObject({ text: "theirs", requests: 1 });
});

test("a failed save can be tried again", async () => {
  const { server, editor, type } = open();
  server.down = true;
  type("a");
  await vi.runAllTimersAsync();
  expect(editor.current()).toMatchObject({ status: "failed", error: { message: "Unreachable" } });
  server.down = false;
  void editor.flush();
  await vi.runAllTimersAsync();
  expect([server.text, editor.current().status]).toEqual(["a", "saved"]);
});

async function inConflict() {
  const opened = open();
  Object.assign(opened.server, { text: "theirs", revision: 2 });
  opened.type("a");
  await vi.runAllTimersAsync();
  return opened;
}

test("after taking theirs, edits build on it", async () => {
  const { server, editor, type } = await inConflict();
  editor.adopt("theirs", 2);
  type("!");
  await vi.runAllTimersAsync();
  expect([server.text, editor.current()]).toEqual(["theirs!", { document: "theirs!", status: "saved", error: null }]);
});

test("keeping mine saves it even if it was undone back to where it began", async () => {
  const { server, editor } = await inConflict();
  editor.edit(() => "");
  void editor.overrule("theirs", 2);
  await vi.runAllTimersAsync();
  expect([server.text, server.revision, editor.current().status]).toEqual(["", 3, "saved"]);
});

test("keeping mine is a conflict again if they have saved since", async () => {
  const { server, editor } = await inConflict();
  Object.assign(server, { text: "newer", revision: 3 });
  void editor.overrule("theirs", 2);
  await vi.runAllTimersAsync();
  expect([server.text, editor.current().status]).toEqual(["newer", "conflict"]);
});
