"""What a request that cannot be served is told."""


class RequestError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def to_dict(self) -> dict[str, dict[str, str]]:
        """OpenAI's form, so that its clients show the message."""
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        return {"error": {"message": str(self), "type": kind, "code": self.code}}
