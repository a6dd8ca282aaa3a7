// What JupyterLab expects of a prebuilt extension: a container with `init` and `get`. This one needs no bundler.
// The folder is not called static/, since Jupyter lets browsers keep that for a year, and these names have no hash.
(() => {
  const folder = new URL(".", document.currentScript.src);
  let libraries;
  const library = async (name) => (await Object.values(libraries[name])[0].get())();

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.modelyard = {
    init(shared) {
      libraries = shared;
    },
    async get() {
      const [{ activate }, { Widget }, { Dialog }] = await Promise.all([
        import(new URL("plugin.js", folder)),
        library("@lumino/widgets"),
        library("@jupyterlab/apputils"),
      ]);
      const plugin = { id: "modelyard:notices", autoStart: true, activate: (app) => activate(app, { Widget, Dialog }) };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
