"""Prints one verdict a line, in words, for pipes and logs."""

from edgebear.runtime.result import Result
from edgebear.verdict import Answer, Levels, RemainingLife

IN_SECONDS_UNDER_S = 600
UNITS = ((2 * 86_400, 86_400, "days"), (2 * 3600, 3600, "h"), (2 * 60, 60, "min"), (0, 1, "s"))


class TextLines:
    def send(self, result: Result) -> None:
        verdict = result.verdict
        place = f"{verdict.offset_s:9.1f} s  {verdict.sensor} {verdict.channel}{' (simulated)' * verdict.simulated}"
        life = [f"life left {describe_life(verdict.remaining_life)}"] if verdict.remaining_life else []
        answers = [f"{name}: {describe_answer(answer)}" for name, answer in verdict.models.items()]
        parts = [place, verdict.status, *verdict.reasons, *life, describe_levels(verdict.levels), *answers]
        print(*parts, sep=" | ", flush=True)

    def close(self) -> None:
        pass


def describe_levels(levels: Levels) -> str:
    figures = {
        "RMS {:.3g} g": levels.rms_g,
        "peak {:.3g} g": levels.peak_g,
        "crest {:.1f}": levels.crest_factor,
        "kurtosis {:.1f}": levels.kurtosis,
        "{:.3g} mm/s": levels.velocity_rms_mm_s,
        "zone {}": levels.iso_zone,
    }
    return ", ".join(text.format(value) for text, value in figures.items() if value is not None) or "no levels"


def describe_life(life: RemainingLife) -> str:
    return f"{describe_time(life.median_s)} (80%: {describe_time(life.low_s)} to {describe_time(life.high_s)})"


def time_unit(time_s: float) -> tuple[int, str]:
    """Returns the length and the name of the unit of time that suits this duration."""
    return next((unit_s, name) for least_s, unit_s, name in UNITS if time_s >= least_s)


def describe_time(time_s: float) -> str:
    unit_s, name = time_unit(time_s)
    return f"{time_s / unit_s:,.0f} {name}"


def describe_offset(time_s: float) -> str:
    """Writes a place in a recording exactly enough to find it again."""
    if time_s < IN_SECONDS_UNDER_S:
        return f"{round(time_s, 2):g} s"
    minutes, seconds = divmod(round(time_s), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24:,} days" + f" {hours % 24} h" * bool(hours % 24)
    return " ".join(f"{count:,} {unit}" for count, unit in ((hours, "h"), (minutes, "min"), (seconds, "s")) if count)


def describe_answer(answer: Answer | None) -> str:
    if answer is None:
        return "too few samples"
    chances = probability if isinstance(probability := answer["probability"], dict) else {}
    said = [
        (value if value == "healthy" else f"{key} {value}") + (f" ({chances[key]:.0%})" if key in chances else "")
        for key, value in answer.items()
        if key not in ("familiar", "probability", "version") and value is not None
    ]
    if answer["familiar"] is None:
        said.append("novelty not checked")
    return ", ".join(["unfamiliar", *said] if answer["familiar"] is False else said).replace("_", " ")
