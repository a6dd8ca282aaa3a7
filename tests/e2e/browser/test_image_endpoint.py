"""From a folder of images, through a sandboxed script, to a photo in the endpoint's form."""

import json

import pytest
from playwright.sync_api import expect

from modelyard_training.graph.builder import Builder
from tests.e2e.browser.snippets import run_snippet
from tests.support.images import encoded, picture, zipped
from tests.support.requirements import require_program

pytestmark = pytest.mark.slow

RELABEL = """import polars as pl
def main(t1):
    print("relabelled", t1.height)
    return t1.with_columns(pl.col("label").replace({"dark": "night", "light": "day"}))
"""


def scene(seed, light, size=(20, 16)):
    return picture(seed, size).point(lambda value: value // 2 + 127 * light)


def start_run(api, project):
    files = {f"{name}/{n}.png": encoded(scene(n, name == "light")) for name in ("dark", "light") for n in range(15)}
    dataset = api.post(f"{project.path}/datasets", files={"file": ("scenes.zip", zipped(files))}).json()["id"]
    p = Builder()
    train, test = p.split(p.script(p.dataset(dataset=dataset), code=RELABEL, keeps_columns=True))
    model = p.linear(p.prepare(p.resize_images(train, height=4, width=4), target="label"))
    p.register(model, p.evaluate(model, test), name="scenes")
    body = {"name": "Scenes", "graph": p.graph().model_dump(mode="json")}
    return api.post(f"/pipelines/{api.post(f'{project.path}/pipelines', json=body).json()['id']}/runs").json()["id"]


def choose(tab, path):
    with tab.page.expect_file_chooser() as chooser:
        tab.section("Try it").get_by_label("image", exact=True).click()
    chooser.value.set_files(path)


def test_a_photo_is_classified_from_the_form_and_by_each_snippet(tab, api, project, tmp_path):
    require_program("bwrap")
    tab.page.goto(f"{project.path}/runs/{start_run(api, project)}")
    tab.expect_state("succeeded")
    tab.go("Models")
    tab.link("scenes").click()
    tab.button("Deploy").click()
    tab.button("Deploy", tab.dialog).click()
    tab.expect_state("ready")

    (huge := tmp_path / "huge.png").write_bytes(bytes(11 * 2**20))
    choose(tab, huge)
    expect(tab.section("Try it")).to_contain_text("takes files of up to 10 MB")
    huge.unlink()

    (false := tmp_path / "notes.png").write_text("not a picture")
    choose(tab, false)
    expect(tab.section("Call it")).to_contain_text("notes.png")
    tab.expect_refusal(422)
    tab.button("Predict").click()
    expect(tab.section("Try it")).to_contain_text("It is not an image")

    prediction = tab.page.get_by_role("group", name="Prediction")
    for name, light, label, scheme in (("it's noon.png", True, "day", "light"), ("夜.png", False, "night", "dark")):
        (photo := tmp_path / name).write_bytes(encoded(scene(99, light, (400, 300))))
        choose(tab, photo)
        expect(tab.page.get_by_role("img", name=name)).to_be_visible()
        tab.button("Predict").click()
        expect(prediction).to_contain_text(f"Predicted label{label}")
        tab.photograph(f"endpoint-image-{scheme}", scheme)

    for client in ("curl", "Python", "TF Serving"):
        assert json.loads(run_snippet(tab, client, tmp_path))["predictions"][0]["prediction"] == "night"
    for client in ("Triton HTTP", "Triton gRPC"):
        assert "prediction [b'night']" in run_snippet(tab, client, tmp_path)
    tab.button("Remove the image").click()
    expect(tab.page.get_by_role("img", name="夜.png")).to_have_count(0)
    tab.page.goto("about:blank")
    api.delete(f"/endpoints/{api.get(f'{project.path}/endpoints').json()['items'][0]['id']}")
