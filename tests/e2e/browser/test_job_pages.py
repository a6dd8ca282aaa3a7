import re
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from tests.e2e.browser.tab import PASSWORD
from tests.support.repositories import GitServer, commit, write
from tests.support.site import Site

pytestmark = pytest.mark.slow

TRAIN = """import csv, os, sys
from model import LAYERS

rows = list(csv.reader(open("data/iris.csv")))
print(f"{len(rows) - 1} rows, {LAYERS} layers, {sys.argv[1:]}, {os.environ['MODE']}, {os.environ['HF_TOKEN']}")
open("report.txt", "w").write("<b>accuracy</b> 0.97")
if "--fail" in sys.argv:
    raise ValueError("the loss is NaN")
"""


@pytest.fixture
def server(tmp_path):
    with GitServer(tmp_path) as running:
        yield running


@pytest.fixture
def site(browser, server, tmp_path):
    with Site(tmp_path / "site", "the-admins-token", variables={"MODELYARD_EGRESS_ALLOW": server.host}) as running:
        yield running
        assert "Traceback" not in running.output


def test_a_folder_and_a_repositorys_notebook_are_submitted_read_and_run_again(site, server, open_tab, tmp_path):
    files = {"train.py": TRAIN, "model.py": "LAYERS = 3", ".gitignore": "*.pt\n", "runs/.gitignore": "!best.pt\n"}
    head = commit(tmp_path / "lab", files | {"old.pt": "1", "runs/last.pt": "2", "runs/best.pt": "3"})
    figure = "from PIL import Image\nImage.radial_gradient('L').resize((240, 90))"
    cells = [new_markdown_cell("A study of <i>irises</i>"), new_code_cell("print(6 * 7)"), new_code_cell(figure)]
    commit(tmp_path / "studies", {"iris.ipynb": nbformat.writes(new_notebook(cells=cells)), "plot.py": ""})
    site.post("/users", username="vera", password=PASSWORD)
    home = f"/projects/{site.post('/projects', name='Vision')['id']}"
    site.post(f"{home}/members", username="vera")
    site.post(f"{home}/datasets/sample", sample="iris")
    tab = open_tab(site.url)
    page = tab.page
    page.goto(f"{home}/jobs/new")
    tab.button("I already have an account").click()
    tab.log_in("vera")
    expect(tab.button("Submit")).to_be_disabled()
    tab.photograph("job-new")

    with page.expect_file_chooser() as chooser:
        tab.button("Upload a folder").click()
    chooser.value.set_files(tmp_path / "lab")
    expect(tab.section("Code")).to_contain_text(re.compile(f"lab.*5 files.*{head[:10]}.*2 ignored files were left out"))
    tab.field("Arguments").fill("--note 'two words'")
    for button in ("Add a dataset", "Add a variable", "Add a secret"):
        tab.button(button).click()
    tab.choose("Dataset", "iris")
    for label, text in {"Path": "data/iris.csv", "Variable": "MODE", "Value": "quick"}.items():
        tab.field(label).fill(text)
    tab.choose("Secret", "New secret…")
    tab.dialog.get_by_label("Name").fill("HF_TOKEN")
    tab.dialog.locator("input[type=password]").fill("hf_0123456789")
    tab.photograph("secret-new")
    tab.button("Save").click()
    expect(tab.field("Secret")).to_have_value("HF_TOKEN")
    tab.photograph("job-new-filled", "dark")
    tab.button("Submit").click()

    said = "150 rows, 3 layers, ['--note', 'two words'], quick, ***"
    expect(page.get_by_role("log")).to_contain_text(said)
    tab.expect_state("succeeded")
    expect(tab.link("report.txt")).to_be_visible()
    tab.photograph("job-succeeded")
    tab.button("View").click()
    expect(tab.dialog).to_contain_text("<b>accuracy</b> 0.97")
    tab.button("Close").click()
    page.get_by_role("tab", name="Code").click()
    expect(tab.section("train.py")).to_contain_text("from model import LAYERS")
    tab.photograph("job-code", "dark")
    with page.expect_download() as download:
        tab.link("Download all").click()
    assert sorted(zipfile.ZipFile(download.value.path()).namelist()) == sorted([*files, "runs/best.pt"])

    write(tmp_path / "lab", {"model.py": "LAYERS = 4"})
    tab.button("Run again").click()
    expect(tab.section("Command")).to_contain_text("Repeats")
    expect(page.get_by_role("log")).to_contain_text(said)
    tab.link("Edit and run").click()
    tab.field("Arguments").fill("--fail")
    tab.button("Submit").click()
    expect(page.locator("[data-failure=exit]")).to_contain_text("train.py, line 8: ValueError: the loss is NaN")
    tab.photograph("job-failed")

    tab.go("Jobs")
    tab.button("Submit a job").click()
    page.get_by_text("Git repository", exact=True).click()
    tab.field("Repository").fill(f"{server.url}/studies")
    tab.field("Branch, tag or commit").fill("mian")
    tab.button("Fetch").click()
    expect(tab.section("Code").get_by_role("alert")).to_contain_text('no branch, tag or commit "mian"')
    tab.field("Branch, tag or commit").fill("main")
    page.keyboard.press("Enter")
    expect(tab.section("Code")).to_contain_text("Choose which file to run")
    tab.photograph("job-new-repository")
    tab.choose("File to run", "iris.ipynb")
    tab.button("Submit").click()
    tab.expect_state("succeeded")
    tab.button("View").click()
    expect(tab.dialog).to_contain_text(re.compile("A study of irises.*42", re.DOTALL))
    expect(tab.dialog.get_by_role("img", name="A picture")).to_have_js_property("naturalWidth", 240)
    tab.photograph("job-notebook")
    tab.button("Close").click()

    tab.go("Jobs")
    expect(page.get_by_role("row")).to_have_count(7)
    tab.photograph("jobs")
    tab.choose("Type", "Git checkout")
    expect(page.get_by_role("row")).to_have_count(3)
    tab.go("Home")
    expect(tab.section("Recent jobs").get_by_role("row")).to_have_count(5)
    tab.link("All jobs").click()
    tab.link("Secrets").click()
    expect(page.get_by_role("row", name="HF_TOKEN")).to_contain_text("vera")
    tab.photograph("secrets")
    tab.button("Delete").click()
    tab.button("Delete", tab.dialog).click()
    expect(page.get_by_text("No secrets yet")).to_be_visible()
