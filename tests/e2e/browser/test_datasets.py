"""Files that cannot be read or learnt from, and long lists."""

from playwright.sync_api import expect


def test_bad_files_and_targets_are_refused_with_their_cause(tab, project, tmp_path):
    def upload(name, content):
        (tmp_path / name).write_bytes(content)
        tab.upload(tmp_path / name)

    tab.expect_refusal(422)
    tab.page.goto(f"{project.path}/datasets/new")
    upload("nothing.csv", b"")
    expect(tab.page.get_by_role("alert")).to_contain_text("empty")
    upload("noise.csv", bytes(range(256)) * 20)
    expect(tab.page.get_by_role("alert")).to_contain_text("binary")
    tab.photograph("25-upload-refused")

    upload("flat.csv", b"size,size,label\n" + b"".join(b"%d.5,%d.25,same\n" % (n, n % 7) for n in range(40)))
    expect(tab.page.get_by_role("status").filter(has_text="Check how this file was read")).to_contain_text("size")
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
