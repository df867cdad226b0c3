"""The error that users see."""


class EdgebearError(Exception):
    """Something that the user can put right. Its message is one line: the cause, then the remedy."""


def first_line(error: BaseException) -> str:
    """The gist of another library's error, short enough to quote in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
