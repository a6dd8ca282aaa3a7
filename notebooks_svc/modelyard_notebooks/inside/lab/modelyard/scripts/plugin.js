// Shows what the platform has to say, reports that a person is at work, and saves before the notebook stops.
import { Banners } from "./banners.js";
import { text } from "./text.js";

const REPORT_EVERY_MS = 1000;
const RECONNECT_MS = { first: 1000, most: 20_000 };

export function activate(app, { Widget, Dialog }) {
  const style = new URL("style.css", import.meta.url);
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: style }));
  const link = Object.assign(document.createElement("a"), { id: "modelyard-link", target: "_blank", rel: "noopener" });
  app.shell.add(new Widget({ node: link }), "top", { rank: 1000 });

  const banners = new Banners();
  let socket;
  let pause = RECONNECT_MS.first;
  let warned = false;
  let stopped = false;
  let reportedAt = -Infinity;

  const report = () => {
    reportedAt = performance.now();
    if (socket.readyState === WebSocket.OPEN) socket.send("used");
  };

  const saveChanged = () => {
    const contexts = new Set(Array.from(app.shell.widgets("main"), (widget) => widget.context));
    const changed = [...contexts].filter((context) => context?.model.dirty && context.contentsModel?.writable);
    return Promise.allSettled(changed.map((context) => context.save()));
  };
  // One at a time: JupyterLab would take an overlapping save for a change on disk, and ask what to do.
  let saving = Promise.resolve();
  const save = () => (saving = saving.then(saveChanged, saveChanged));

  const receive = async (news) => {
    if (/^https?:/.test(news.link)) {
      Object.assign(link, { href: news.link, textContent: `Modelyard: ${news.name}`, title: text.back });
    }
    banners.show(news.start, bannersFor(news, report, link.href));
    const warns = news.stops_in !== null;
    if (warns && !warned) void save();
    warned = warns;
    stopped = false;
    if (news.stopping) {
      await save();
      stopped = true;
      socket.close();
    }
  };

  // JupyterLab takes a stop for a dead kernel and a broken network, and would say so again and again.
  const dismiss = () => stopped && Dialog.tracker.forEach((dialog) => dialog.reject());
  new MutationObserver(dismiss).observe(document.body, { childList: true });

  const connect = () => {
    socket = new WebSocket(`${app.serviceManager.serverSettings.wsUrl.replace(/\/$/, "")}/modelyard/page`);
    socket.onmessage = (event) => receive(JSON.parse(event.data));
    socket.onopen = () => (pause = RECONNECT_MS.first);
    socket.onclose = () => setTimeout(connect, (pause = Math.min(2 * pause, RECONNECT_MS.most)));
  };
  connect();

  for (const type of ["keydown", "click", "wheel"]) {
    const onUse = (event) => event.isTrusted && performance.now() - reportedAt >= REPORT_EVERY_MS && report();
    window.addEventListener(type, onUse, { capture: true, passive: true });
  }
  // Whoever leaves for the platform's page may be about to press Stop.
  const onLeave = () => app.commands.isToggled("docmanager:toggle-autosave") && void save();
  window.addEventListener("blur", onLeave);
  document.addEventListener("visibilitychange", () => document.hidden && onLeave());
}

function bannersFor(news, keepRunning, page) {
  const open = page ? { label: text.open, href: page } : undefined;
  if (news.stopping) return [{ id: "stopped", level: "warning", text: text.stopped, action: open, stays: true }];
  const banners = [];
  if (news.stops_in !== null) {
    const action = news.cause === "idle" ? { label: text.keep, run: keepRunning } : undefined;
    banners.push({ id: news.cause, level: "warning", text: text[news.cause](news.stops_in), action, stays: !!action });
  }
  if (news.memory_kills) {
    banners.push({
      id: `memory ${news.memory_kills}`,
      level: "error",
      text: text.memory(news.memory_mb),
      action: open,
    });
  }
  if (news.offline) banners.push({ id: "offline", level: "info", text: text.offline });
  if (news.cloning) banners.push({ id: "cloning", level: "info", text: text.cloning });
  for (const [id, message] of Object.entries(news.messages)) banners.push({ id, level: "warning", text: message });
  return banners;
}
