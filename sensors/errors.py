"""Errors whose message is meant for the user. Free of imports, so that every layer can afford them."""


class GesturedError(Exception):
    """A failure with a cause that the user can mend. `code` names its kind in control replies."""

    code = "failed"

    def as_reply(self) -> dict[str, str]:
        return {"code": self.code, "message": str(self)}


class SourceError(GesturedError):
    """A camera or a recording cannot be read."""

    code = "bad_source"
