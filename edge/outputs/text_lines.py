"""One verdict a line, in words, for pipes and logs."""

from edgebear.levels import Levels
from edgebear.verdict import Answer, Verdict


class TextLines:
    def send(self, verdict: Verdict) -> None:
        answers = [f"{name}: {describe_answer(answer)}" for name, answer in verdict.models.items()]
        place = f"{verdict.offset_s:9.1f} s  {verdict.channel}"
        print(place, describe_levels(verdict.levels), *answers, *verdict.reasons, sep=" | ", flush=True)

    def close(self) -> None:
        pass


def describe_levels(levels: Levels) -> str:
    figures = {
        "RMS {:.3g} g": levels.rms_g,
        "peak {:.3g} g": levels.peak_g,
        "kurtosis {:.1f}": levels.kurtosis,
    }
    return ", ".join(text.format(value) for text, value in figures.items() if value is not None) or "no levels"


def describe_answer(answer: Answer | None) -> str:
    if answer is None:
        return "too few samples"
    heads = [f"{head} {value}" for head, value in answer.items() if head != "familiar" and value is not None]
    return ", ".join(heads).replace("_", " ") or "no answer"
