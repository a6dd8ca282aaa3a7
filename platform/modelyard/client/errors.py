class ModelyardError(Exception):
    """A request could not be carried out. The message names the cause."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, if the site answered."""
        self.retry_after = retry_after
        """The seconds after which the site asked to be tried again, if it did."""


class Unreachable(ModelyardError):
    """The site, or a part of it, does not answer. The same request may work later."""
