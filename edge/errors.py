"""The error that users see."""


class EdgebearError(Exception):
    """Something that the user can put right. Its message is one line: the cause, then the remedy."""


class JunkSamplesError(EdgebearError):
    """Every back end raises it: a ReLU or a maximum can swallow NaN, and junk would then get a label."""

    def __init__(self) -> None:
        super().__init__("The samples hold NaN, infinite or absurd values. Check the sensor and its format.")


def first_line(error: BaseException) -> str:
    """The gist of another library's error, short enough to quote in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
