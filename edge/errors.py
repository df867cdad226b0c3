"""Defines the error that users see."""


class EdgebearError(Exception):
    """This error is one that the user can put right. Its message is one line: the cause, then the remedy."""


def first_line(error: BaseException) -> str:
    """Returns the gist of another library's error, short enough to quote in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
