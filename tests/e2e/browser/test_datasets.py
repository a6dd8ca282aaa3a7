"""Uploading, previewing and exploring datasets; files that cannot be read or learnt from; long lists."""

import random
import re

import pytest
from playwright.sync_api import expect

from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def drop(tab, path):
    with tab.page.expect_file_chooser() as chooser:
        tab.page.get_by_role("button", name="Drop a file here").click()
    chooser.value.set_files(path)


def test_bad_files_and_targets_are_refused_with_their_cause(tab, project, tmp_path):
    def upload(name, content):
        (tmp_path / name).write_bytes(content)
        drop(tab, tmp_path / name)

    tab.expect_refusal(422)
    tab.page.goto(f"{project.path}/datasets/new")
    upload("nothing.csv", b"")
    expect(tab.page.get_by_role("alert")).to_contain_text("empty")
    upload("noise.csv", bytes(range(256)) * 20)
    expect(tab.page.get_by_role("alert")).to_contain_text("binary")
    tab.photograph("25-upload-refused")
    expect(tab.button("Create the dataset")).to_be_disabled()
    tab.button("Cancel").click()

    upload("flat.csv", b"size,size,label\n" + b"".join(b"%d.5,%d.25,same\n" % (n, n % 7) for n in range(40)))
    expect(tab.page.get_by_role("status").filter(has_text="Check how this file was read")).to_contain_text("size")
    tab.button("Create the dataset").click()
    tab.button("Train a model").click()
    tab.choose("Target column", "label")
    tab.button("Create the pipeline").click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("one value")
    tab.photograph("26-train-refused")


def test_lists_are_paged_and_searched_through_the_address(tab, project):
    for number in range(22):
        project.api.post(f"{project.path}/datasets", files={"file": (f"table {number:02}.csv", b"a,b\n1,2\n")})
    rows = tab.page.locator("tbody tr")
    tab.page.goto(f"{project.path}/datasets")
    expect(rows).to_have_count(20)
    tab.button("Next page").click()
    expect(rows).to_have_count(2)

    tab.page.get_by_role("searchbox").press_sequentially("table 07")
    expect(rows).to_have_count(1)
    tab.page.reload()
    expect(rows).to_contain_text(["table 07"])
    tab.button("Delete").click()
    tab.button("Delete", tab.dialog).click()
    expect(tab.page.get_by_text("Nothing matches")).to_be_visible()
    assert project.api.get(f"{project.path}/datasets").json()["count"] == 21


def test_a_file_is_previewed_corrected_added_and_explored(tab, project, tmp_path):
    page, rng = tab.page, random.Random(0)
    lines = ["Bestellungen März", "", "order;day;shop;zip;kilos;price;<b>note</b>;unit"]
    for n in range(60):
        kilos = round(rng.gauss(20, 4), 1)
        cells = [
            7_000_000_000_000_000_001 + n,
            f"{n % 12 + 1:02}/{n % 9 + 1:02}/2024",
            rng.choice([7, 7, 8, 9]),
            "02116",
        ]
        cells += [kilos, round(3 * kilos + rng.random() * 9, 2), rng.choice(["schön", "=SUM(A1)", "k.A."]), "kg"]
        lines.append(";".join(str(cell).replace(".", ",") if isinstance(cell, float) else str(cell) for cell in cells))
    (file := tmp_path / "orders.csv").write_bytes("\r\n".join(lines).encode("cp1252"))

    page.goto(f"{project.path}/datasets/new")
    drop(tab, file)
    first_row = page.locator("tbody tr").first
    expect(first_row).to_contain_text("7000000000000000001")
    expect(page.get_by_placeholder("Detected: Semicolon")).to_be_visible()
    page.get_by_label("Type of shop").select_option("category")
    with page.expect_request(lambda request: '"day":"day_first"' in (request.post_data or "")):
        page.get_by_role("radio", name="Day first", checked=True).click()
    page.get_by_role("radio", name="Month first").check()
    expect(page.locator("tbody tr").nth(9)).to_contain_text("2024-10-01")
    tab.field("Missing values are written as").first.fill("k.A.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name="k.A.")).to_have_count(0)
    tab.photograph("27-upload-preview")
    page.get_by_text("Raw lines").click()
    expect(first_row).to_contain_text("Bestellungen März")

    # The file and the choices outlive a reload.
    page.reload()
    expect(page.get_by_label("Type of shop")).to_have_value("category")
    tab.button("Create the dataset").click()
    expect(tab.heading).to_have_text("orders")
    for _ in range(2):
        tab.button("Sort by order").click()
    expect(first_row).to_contain_text("7000000000000000060")
    expect(page.get_by_role("columnheader").filter(has_text="<b>note</b>")).to_be_visible()
    tab.photograph("28-dataset-sorted")

    page.get_by_role("tab", name="Profile").click()
    expect(page.get_by_role("img", name="Histogram of kilos")).to_be_visible()
    expect(page.get_by_role("status").filter(has_text="Worth a look")).to_contain_text("unit")
    tab.photograph("29-dataset-profile")
    page.get_by_role("tab", name="Correlations").click()
    expect(page.get_by_text(re.compile("kilos · price|price · kilos"))).to_be_visible()
    tab.photograph("30-dataset-correlations", "dark")

    tab.button("Download").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="The original file").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("orders.csv", file.read_bytes())

    tab.button("More actions").click()
    page.get_by_role("menuitem", name="Read the file again").click()
    page.get_by_label("Type of shop").select_option("integer")
    tab.button("Add as a new version").click()
    expect(tab.button("Sort by shop")).to_contain_text("integer")
    page.get_by_role("tab", name="Versions").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    tab.photograph("31-dataset-versions")
    tab.button("Delete", first_row).click()
    tab.button("Delete", tab.dialog).click()
    expect(page.locator("tbody tr")).to_contain_text(["Version 1latest"])


def test_a_large_upload_outlives_an_outage_a_reload_and_a_failed_import(tab, project, tmp_path):
    page, file = tab.page, tmp_path / "readings.csv"
    rows = "".join(f"{n},{n % 97}.5,{'sensor' * 12}\n" for n in range(220_000))
    file.write_text(f"n,value,name\n{rows}{'a' * 1_000_001},1,x\n")
    sent, blocked = [], {1, 2}

    def network(route):
        index = int(re.search(r"/chunks/(\d+)", route.request.url)[1])
        if index in blocked:
            route.fulfill(status=503)
        else:
            sent.append(index)
            route.continue_()

    tab.expect_refusal(503)
    page.route("**/chunks/*", network)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{project.path}/datasets/new")
    drop(tab, file)
    expect(page.get_by_text("From the start of the file")).to_be_visible()
    expect(page.get_by_text("trying again")).to_be_visible()
    tab.photograph("32-upload-waiting", "dark")
    blocked.remove(1)
    expect(page.get_by_text(re.compile(r"^16\.8 MB of"))).to_be_visible()
    eventually(lambda: project.api.get(f"{project.path}/uploads").json()["items"][0]["received"] == 2**24)

    page.reload()
    expect(page.get_by_role("status").filter(has_text="readings.csv is paused")).to_contain_text("16.8 MB")
    blocked.clear()
    drop(tab, file)
    tab.button("Create the dataset").click()
    expect(page.get_by_role("alert")).to_contain_text("1,000,000")
    assert sent == [0, 1, 2]
    tab.photograph("33-import-failed")
    tab.go("Datasets")
    expect(tab.section("Not finished")).to_contain_text("readings")
    tab.photograph("34-datasets-unfinished")
    tab.link("readings").click()
    tab.link("Change the options and try again").click()
    expect(page.get_by_text("MB, uploaded")).to_be_visible()
    tab.button("Cancel").click()
    expect(page.get_by_text("Iris flowers")).to_be_visible()
    eventually(lambda: project.api.get(f"{project.path}/uploads").json()["count"] == 0)

    file.write_text(f"n,value,name\n{rows}")
    drop(tab, file)
    tab.button("Create the dataset").click()
    expect(tab.heading).to_have_text("Importing readings")
    tab.photograph("35-import-progress")
    expect(page.get_by_text("220,000 rows")).to_be_visible()


def test_a_folder_is_packed_by_the_browser_and_one_of_its_tables_chosen(tab, project, tmp_path):
    (folder := tmp_path / "商店").mkdir()
    (folder / "a.csv").write_text("fruit,n\napple,1\n")
    (folder / "b.csv").write_text("fruit,n\npear,2\n")
    tab.page.goto(f"{project.path}/datasets/new")
    tab.page.locator("input[webkitdirectory]").set_input_files(folder)
    expect(tab.page.get_by_role("cell", name="apple")).to_be_visible()
    tab.choose("Sheet or file", "商店/b.csv")
    expect(tab.page.get_by_role("cell", name="pear")).to_be_visible()
    tab.button("Create the dataset").click()
    expect(tab.heading).to_have_text("商店")
    expect(tab.page.get_by_role("cell", name="pear")).to_be_visible()
