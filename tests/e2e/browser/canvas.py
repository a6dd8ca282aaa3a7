"""Real mouse gestures on the pipeline canvas and in the layer editor."""

from playwright.sync_api import expect


def centre(locator):
    expect(locator).to_be_visible()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def open_editor(tab, project, pipeline):
    tab.page.goto(project.address_of(pipeline))
    canvas = Canvas(tab)
    canvas.expect_ready()
    return canvas


class Canvas:
    def __init__(self, tab):
        self.tab = tab
        self.page = tab.page
        self.area = tab.section("Canvas")
        self.problems = tab.section("Problems")
        self.cards = self.area.locator(".react-flow__node")
        self.selected = self.area.locator(".react-flow__node.selected")
        self.wires = self.page.locator(".react-flow__edge")

    def card(self, id):
        return self.page.locator(f'.react-flow__node[data-id="{id}"]')

    def port(self, side, address):
        node, port = address.split(".")
        return self.card(node).locator(f'.{side}[data-handleid="{port}"]')

    def palette(self, title):
        return self.tab.button(title, self.page.get_by_role("complementary", name="Palette"))

    def drag(self, locator, x, y):
        # Hovering waits until the element has stopped moving and is not covered.
        locator.hover()
        self.page.mouse.down()
        self.page.mouse.move(x, y, steps=6)
        self.page.mouse.move(x, y)
        self.page.mouse.up()

    def drop(self, title, x, y):
        """Drags from the palette to a point measured from the canvas's top left corner."""
        box = self.area.bounding_box()
        self.drag(self.palette(title), box["x"] + x, box["y"] + y)

    def wire(self, source, target):
        self.drag(self.port("source", source), *centre(self.port("target", target)))

    def drag_between(self, locator, above, below):
        self.card(below).hover()
        (x, top), (_, bottom) = centre(self.card(above)), centre(self.card(below))
        self.drag(locator, x, (top + bottom) / 2)

    def delete(self, id):
        self.card(id).click()
        expect(self.card(id)).to_contain_class("selected")
        self.page.keyboard.press("Delete")
        expect(self.card(id)).to_have_count(0)

    def start(self, gesture):
        """Starts a run by a gesture, and gives the link to its page once the canvas shows that run."""
        with self.page.expect_response(lambda r: r.request.method == "POST" and r.url.endswith("/runs")) as started:
            gesture()
        assert started.value.status == 201, started.value.text()
        link = self.page.locator(f'section a[href$="/runs/{started.value.json()["id"]}"]')
        expect(link).to_be_visible()
        return link

    def run(self, button="Run"):
        """Starts a run, and goes to its page."""
        self.start(self.tab.button(button).click).click()
        self.page.wait_for_url("**/runs/*")
        expect(self.page.locator("h1 + [data-state]")).to_be_visible()

    def wired(self, source, target):
        return self.page.locator(f'.react-flow__edge[data-id="{source}:{target}"]')

    def pick(self, text):
        """Takes the best match in the list that has opened on the canvas."""
        self.tab.dialog.get_by_label("Search").fill(text)
        expect(self.tab.dialog.get_by_role("option").first).to_contain_text(text)
        self.page.keyboard.press("Enter")
        expect(self.tab.dialog).to_have_count(0)

    def expect_chain(self, *ids):
        for link in zip(["input", *ids], [*ids, "output"], strict=True):
            expect(self.page.locator(f'.react-flow__edge[data-id="{":".join(link)}"]')).to_have_count(1)
        expect(self.wires).to_have_count(len(ids) + 1)

    def expect_ready(self):
        expect(self.problems.get_by_role("status")).to_have_text("Ready to run")

    def expect_saved(self):
        expect(self.page.locator("header").get_by_role("status")).to_have_text("Saved")
