const chinese = navigator.language.startsWith("zh");
const locale = chinese ? "zh" : "en";

function span(seconds) {
  const [unit, count] = seconds > 60 ? ["minute", seconds / 60] : ["second", Math.max(seconds, 1)];
  return new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay: "long" }).format(Math.ceil(count));
}

const en = {
  back: "This notebook's page on Modelyard",
  open: "Open its page",
  close: "Close",
  keep: "Keep running",
  idle: (seconds) => `This notebook is idle, and stops in ${span(seconds)}. Its files are kept; its variables are not.`,
  lifetime: (seconds) =>
    `This notebook reaches its maximum lifetime in ${span(seconds)}, and then stops even if it is busy. ` +
    "Write what you need to files; you can start it again.",
  memory: (mb) =>
    `Out of memory: this notebook passed its limit of ${mb.toLocaleString(locale)} MB, so its largest kernel or ` +
    "process was ended. Use less, or give the notebook more.",
  offline: "An admin has switched this notebook's network off. The SDK still works.",
  cloning: "The repository is still being cloned. Its folder appears when it is whole.",
  stopped: "This notebook has stopped. Its files are kept, but nothing more is saved until you start it again.",
};

const zh = {
  back: "此 Notebook 在 Modelyard 上的页面",
  open: "打开其页面",
  close: "关闭",
  keep: "保持运行",
  idle: (seconds) => `此 Notebook 处于空闲状态，将在${span(seconds)}后停止。文件会保留，变量不会。`,
  lifetime: (seconds) =>
    `此 Notebook 将在${span(seconds)}后达到最长运行时间，届时即使繁忙也会停止。请把需要的内容写入文件，之后可以再次启动。`,
  memory: (mb) =>
    `内存不足：此 Notebook 超过了 ${mb.toLocaleString(locale)} MB 的上限，占用最多的内核或进程已被终止。请减少用量，或为它分配更多内存。`,
  offline: "管理员已关闭此 Notebook 的网络。SDK 仍然可用。",
  cloning: "仓库仍在克隆，完成后其文件夹才会出现。",
  stopped: "此 Notebook 已停止。文件已保留，但在再次启动之前，新的修改不会保存。",
};

export const text = chinese ? zh : en;
