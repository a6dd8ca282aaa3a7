"""The sidebar while the server is slow to name the project."""

from playwright.sync_api import expect


def hold(tab, pattern):
    """Leaves the matching requests unanswered, and gives the function that lets them go."""
    held = []
    tab.page.route(pattern, lambda route: held.append(route))

    def release():
        while held:
            held.pop().continue_()
        tab.page.unroute(pattern)

    return release


def test_no_link_is_offered_that_the_redirect_to_the_project_would_undo(tab):
    tab.page.add_init_script("localStorage.clear()")
    release = hold(tab, "**/api/v1/me/project")
    with tab.page.expect_request("**/api/v1/me/project"):
        tab.page.goto("/")
    assert tab.page.get_by_role("navigation").count() == 0
    release()
    tab.go("Teams")
    expect(tab.heading).to_have_text("Teams")


def test_the_links_keep_their_project_on_a_page_outside_it(tab, project):
    tab.page.goto(f"{project.path}/runs")
    expect(tab.heading).to_have_text("Runs")
    release = hold(tab, f"**/api/v1{project.path}")
    tab.go("Teams")
    expect(tab.heading).to_have_text("Teams")
    assert tab.link("Datasets").get_attribute("href") == f"{project.path}/datasets"
    release()
