from django.test import Client

from tests.support.fixtures import PASSWORD


class Browser:
    """Django's client with cookies and the CSRF token, as the pages use them."""

    def __init__(self):
        self.http = Client(enforce_csrf_checks=True)
        self.session()

    def session(self):
        return self.http.get("/api/v1/session").json()

    @property
    def username(self):
        return (self.session()["user"] or {}).get("username")

    def get(self, path):
        return self.http.get(f"/api/v1{path}").json()

    def send(self, method, path, **body):
        headers = {"X-CSRFToken": self.http.cookies["csrftoken"].value}
        return getattr(self.http, method)(path, body, content_type="application/json", headers=headers)

    def post(self, path, **body):
        return self.send("post", path, **body)

    def set_up(self, token, username="ada", password=PASSWORD):
        return self.post("/api/v1/setup", token=token, username=username, password=password)

    def log_in(self, username, password=PASSWORD):
        return self.post("/_allauth/browser/v1/auth/login", username=username, password=password)


def token_in(text):
    return text.partition("#token=")[2].split()[0]
