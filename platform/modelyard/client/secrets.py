"""A project's secrets. They can be set and deleted, but only a job can read one."""

from datetime import datetime

from modelyard.client.resource import Listing, Resource, Result


class Secret(Result):
    id: str
    name: str
    description: str
    updated_by: str
    updated_at: datetime


class Secrets(Resource):
    def set(self, name: str, value: str, *, description: str | None = None) -> Secret:
        """Adds it, or replaces its value."""
        stored = self._api.post(f"{self._home}/secrets", name=name, value=value, description=description)
        return Secret.model_validate(stored)

    def list(self) -> Listing[Secret]:
        return Listing(Secret.model_validate(item) for item in self._api.items(f"{self._home}/secrets"))

    def delete(self, name: str) -> None:
        self._api.delete(f"/secrets/{self._api.find(f'{self._home}/secrets', 'secret', name)['id']}")
