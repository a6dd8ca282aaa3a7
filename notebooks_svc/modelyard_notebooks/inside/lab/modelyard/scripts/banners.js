// Messages above JupyterLab. Its own notifications cut a text short, and lie under its dialogs.
import { text } from "./text.js";

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export class Banners {
  #list = document.body.appendChild(element("div", { id: "modelyard-banners" }));
  #shown = new Map();

  /** Shows these and no others. One that the user has closed stays closed until the notebook's next `start`. */
  show(start, banners) {
    const keyed = new Map(banners.map((banner) => [`modelyard ${start} ${banner.id}`, banner]));
    for (const [key, node] of this.#shown) {
      if (!keyed.has(key)) {
        node.remove();
        this.#shown.delete(key);
      }
    }
    for (const [key, banner] of keyed) {
      if (sessionStorage.getItem(key)) continue;
      if (!this.#shown.has(key)) this.#shown.set(key, this.#list.appendChild(draw(key, banner)));
      const words = this.#shown.get(key).firstChild;
      // A screen reader would say it again.
      if (words.textContent !== banner.text) words.textContent = banner.text;
    }
  }
}

function draw(key, { level, action, stays }) {
  const node = element("div", { className: `modelyard-banner modelyard-${level}`, role: "alert" });
  node.append(element("span"));
  if (action) {
    const shared = { className: "modelyard-action", textContent: action.label };
    node.append(
      action.href
        ? element("a", { ...shared, href: action.href, target: "_blank", rel: "noopener" })
        : element("button", { ...shared, onclick: action.run }),
    );
  }
  if (!stays) {
    const close = () => {
      sessionStorage.setItem(key, "closed");
      node.remove();
    };
    node.append(
      element("button", { className: "modelyard-close", textContent: "×", ariaLabel: text.close, onclick: close }),
    );
  }
  return node;
}
