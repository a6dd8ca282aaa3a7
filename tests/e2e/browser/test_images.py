"""A folder of images, from its upload to a version with new labels."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.images import encoded, picture, write_folder

pytestmark = pytest.mark.slow


def test_a_folder_is_uploaded_browsed_labelled_and_published(tab, project, tmp_path):
    page = tab.page
    names = [f"{kind}/{n}.jpg" for kind in ("<b>rose", "tulip") for n in range(4)] + [f"z {n}.jpg" for n in range(50)]
    files = {
        name: encoded(picture(n, (320, 240)), "JPEG", orientation=6 if n == 1 else 1) for n, name in enumerate(names)
    }
    folder = write_folder(tmp_path / "garden", files | {"tulip/cut.jpg": files["z 0.jpg"][:900], ".DS_Store": b"x"})
    tiles, classes = (
        page.get_by_role("listbox", name="Images").get_by_role("option"),
        page.get_by_role("group", name="Classes"),
    )

    def expect_class(name, count):
        expect(tab.button(f"{name} {count}", classes)).to_be_visible()

    page.goto(f"{project.path}/datasets/new")
    with page.expect_file_chooser() as chooser:
        tab.button("Upload a folder").click()
    chooser.value.set_files(folder)
    expect(page.get_by_text("<b>rose · 4")).to_be_visible()
    tab.photograph("40-images-preview")
    tab.button("Create the dataset").click()
    expect(tiles).to_have_count(48)
    expect(page.get_by_role("status").filter(has_text="cannot be read")).to_contain_text("tulip/cut.jpg")
    tab.photograph("41-gallery")

    tab.button("<b>rose 4", classes).click()
    expect(tiles).to_have_count(4)
    tiles.first.click()
    expect(tab.dialog).to_contain_text("320 × 240")
    page.keyboard.press("ArrowRight")
    page.wait_for_url("**image=1*")
    page.reload()
    expect(tab.dialog.get_by_role("img", name="<b>rose/1.jpg")).to_have_js_property("naturalHeight", 320)
    tab.photograph("42-gallery-large", "dark")
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Profile").click()
    expect(tab.section("Unreadable images (1)")).to_contain_text("truncated")
    tab.photograph("43-images-profile")

    tab.button("Label images").click()
    tab.button("Add a class").click()
    tab.field("Name").fill("lily")
    page.keyboard.press("Enter")
    expect_class("lily", 0)
    tab.button("Unlabelled 50", classes).click()
    expect(tiles.first).to_contain_text("z 0.jpg")
    # Faster than the site answers: z 0 to z 2 get a class each, z 3 is passed over, and z 4's is taken back.
    for key in ("1", "2", "3", "ArrowRight", "3", "u"):
        page.keyboard.press(key)
    expect_class("Unlabelled", 47)
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    page.reload()
    expect(tiles.first).to_contain_text("z 3.jpg")
    expect(tiles).to_have_count(47)

    tiles.nth(1).click()
    tiles.nth(4).click(modifiers=["Shift"])
    expect(page.get_by_text("4 selected")).to_be_visible()
    tab.photograph("44-labelling")
    tab.photograph("45-labelling-dark", "dark")
    page.keyboard.press("2")
    tab.button("Select all 43 matches").click()
    page.keyboard.press("c")
    page.keyboard.type("lil")
    expect(page.get_by_role("option", name="tulip", exact=True)).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Every image has a class")).to_be_visible()

    # The arrows turn the page, and the keys work in the large view too.
    tab.button("All images 58", classes).click()
    expect(tiles).to_have_count(48)
    tiles.last.click()
    page.keyboard.press("ArrowRight")
    expect(tiles).to_have_count(10)
    page.keyboard.press("Enter")
    expect(tab.dialog).to_contain_text("z 40.jpg")
    page.keyboard.press("0")
    expect(tab.dialog).to_contain_text("z 41.jpg")
    page.keyboard.press("Escape")

    tab.button("Edit “tulip”").click()
    page.get_by_role("menuitem", name="Rename").click()
    tab.field("Name").fill("郁金香")
    page.keyboard.press("Enter")
    expect_class("郁金香", 9)
    tab.button("Publish").click()
    expect(tab.dialog).to_contain_text("49 labels changed")
    tab.button("Publish", tab.dialog).click()
    page.wait_for_url("**version=2")
    expect_class("lily", 43)

    tab.button("Download").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="All files, as a zip").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        labels = dict(line.split(",")[:2] for line in archive.read("labels.csv").decode().splitlines())
        assert archive.read("z 7.jpg") == files["z 7.jpg"]
    expected = ["<b>rose", "郁金香", "lily", "lily", *["郁金香"] * 4, *["lily"] * 32, "", *["lily"] * 9]
    assert [labels[f"z {n}.jpg"] for n in range(50)] == expected
