"""Why a request gets no answer. Each protocol puts it in its own error shape."""


class Rejection(Exception):
    def __init__(self, status: int, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


def no_such_endpoint(name: str) -> Rejection:
    return Rejection(404, f'There is no endpoint "{name}".')
