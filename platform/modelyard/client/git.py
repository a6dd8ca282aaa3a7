"""Your own name and credentials for git, which your notebooks are given. They belong to no project."""

from datetime import datetime
from urllib.parse import urlsplit

from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Resource, Result


class GitAuthor(Result):
    name: str
    email: str


class GitCredential(Result):
    id: str
    host: str
    username: str
    updated_at: datetime


class Git(Resource):
    def author(self) -> GitAuthor:
        return GitAuthor.model_validate(self._api.get("/me/git-author"))

    def set_author(self, *, name: str | None = None, email: str | None = None) -> GitAuthor:
        """What is left out stays, and what is empty goes back to your account's."""
        return GitAuthor.model_validate(self._api.patch("/me/git-author", name=name, email=email))

    def credentials(self) -> list[GitCredential]:
        return [GitCredential.model_validate(item) for item in self._api.items("/git-credentials")]

    def set_credential(self, host: str, username: str, token: str) -> GitCredential:
        """Adds yours for this host, or replaces it. No route gives the token back."""
        stored = self._api.post("/git-credentials", host=host, username=username, token=token)
        return GitCredential.model_validate(stored)

    def delete_credential(self, host: str) -> None:
        stored = self.credentials()
        if not (found := [each for each in stored if each.host in (host.lower(), urlsplit(host.lower()).netloc)]):
            hosts = ", ".join(each.host for each in stored)
            raise ModelyardError(
                f'You have no git credentials for "{host}".' + (hosts and f" You have some for {hosts}.")
            )
        self._api.delete(f"/git-credentials/{found[0].id}")
