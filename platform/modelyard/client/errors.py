class ModelyardError(Exception):
    """A request could not be carried out. The message names the cause."""


class Unreachable(ModelyardError):
    """The site, or a part of it, does not answer. The same request may work later."""
