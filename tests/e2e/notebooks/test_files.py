"""A notebook's files and the shared folder, from a job, the command line and the page."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support import notebooks

pytestmark = [pytest.mark.slow, pytest.mark.repeat]

WRITE = r"""
import base64, io, nbformat, polars as pl
from nbformat import v4
from pathlib import Path
from PIL import Image

Image.linear_gradient("L").rotate(90).resize((320, 90)).save(picture := io.BytesIO(), "png")
table = pl.DataFrame({"species": ["Adelie", "Gentoo"], "mass": [3700.7, 5076.0]})._repr_html_()
script = "<img src=x onerror='window.ran = 1'><script>window.ran = 1</script>"
shows = lambda data: [v4.new_output("display_data", data)]
means = "frame.group_by('species').mean()  # in grams"
drawn = base64.b64encode(picture.getvalue()).decode()
cells = [
    v4.new_markdown_cell("# Penguins\nTheir **mass**, as $\\sum_i x_i / n$.\n\n- by `species`" + script),
    v4.new_code_cell(means, execution_count=1, outputs=shows({"text/html": table + script})),
    v4.new_code_cell("plot(2)", execution_count=2, outputs=shows({"image/png": drawn})),
    v4.new_code_cell("1 / 0", outputs=[v4.new_output("error", ename="E", evalue="", traceback=["ZeroDivisionError"])]),
]
Path("study").mkdir()
nbformat.write(v4.new_notebook(cells=cells), "study/企鹅 #1.ipynb")
Path("study/weights.bin").write_bytes(bytes(range(256)) * 20_000)
Path("shared/question.txt").write_text("6 * 7")
"""
JOB = """
from pathlib import Path
Path("shared/answer.txt").write_text(str(eval(Path("shared/question.txt").read_text())))
"""


def test_files_pass_from_a_notebook_to_a_job_and_are_read_once_it_has_stopped(site, api, project, tab, tmp_path):
    within, project_id = ["--project", project.id], project.id
    (script := tmp_path / "answer.py").write_text(JOB)
    with notebooks.running(api, project_id, name="penguins") as lab:
        lab.run(WRITE)
        job = site.json("job", "submit", "--shared", *within, script)
        assert lab.run("print(Path('shared/answer.txt').read_text())") == "42"
    assert site.get(f"/jobs/{job['id']}/outputs")["items"] == []
    assert "not kept" not in site.get(f"/workloads/{job['id']}/logs")["text"]

    listed = site.json("shared", "files", *within)["files"]
    assert [(each["path"], each["size"]) for each in listed] == [("answer.txt", 2), ("question.txt", 5)]
    site.json("notebook", "download", "penguins", "study", "--to", tmp_path / "copy", *within)
    assert (tmp_path / "copy" / "weights.bin").read_bytes() == bytes(range(256)) * 20_000
    assert sorted(path.name for path in (tmp_path / "copy").iterdir()) == ["weights.bin", "企鹅 #1.ipynb"]

    page = tab.page
    page.goto(f"/projects/{project_id}/notebooks/{lab.id}?tab=files")
    expect(tab.link("study")).to_be_visible()
    tab.photograph("notebook-files")
    with page.expect_download() as whole:
        tab.link("Download as a zip").click()
    names = zipfile.ZipFile(whole.value.path()).namelist()
    assert "study/weights.bin" in names
    assert not any(name.startswith((".modelyard", "LEFT OUT")) for name in names)
    tab.link("study").click()
    tab.link("企鹅 #1.ipynb").click()
    expect(page.get_by_role("heading", name="Penguins", exact=True)).to_be_visible()
    expect(page.get_by_role("cell", name="Gentoo")).to_be_visible()
    expect(page.get_by_role("img", name="A picture")).to_have_js_property("naturalWidth", 320)
    assert page.evaluate("window.ran") is None
    tab.photograph("notebook-file", "dark")
    with page.expect_download() as one:
        tab.link("Download").click()
    assert json.loads(one.value.path().read_bytes())["nbformat"] == 4

    tab.link("Home", tab.section("Home")).click()
    tab.link("shared").click()
    expect(tab.link("answer.txt")).to_be_visible()
    tab.photograph("shared-folder")
    tab.button("Delete everything").click()
    tab.button("Delete everything", tab.dialog).click()
    expect(page.get_by_text("This folder is empty")).to_be_visible()
    tab.photograph("shared-folder-empty", "dark")
