"""Gives a simulated machine what is not a bearing's damage. Each function returns a new `Machine`.

For a speed ramp, pass `Simulation.advance` a `Duty` with the next speed. `Simulation.turns` gives a tachometer.
"""

from dataclasses import replace

from edgebear.sources.simulation import Impacts, Machine, Resonance

LUBRICATION_RESONANCES = tuple(Resonance(frequency_hz, 0.15, 1) for frequency_hz in (4500, 7000, 10_500, 16_000))


def with_tones(machine: Machine, *tones_g: tuple[float, float]) -> Machine:
    """Adds tones by their order and amplitude. One at an order that the machine has already adds to it."""
    together_g = dict(machine.tones_g)
    for order, amplitude_g in tones_g:
        together_g[order] = together_g.get(order, 0) + amplitude_g
    return replace(machine, tones_g=tuple(together_g.items()))


def with_impacts(machine: Machine, *impacts: Impacts) -> Machine:
    """Adds things that strike."""
    return replace(machine, impacts=(*machine.impacts, *impacts))


def with_unbalance(machine: Machine, amplitude_g: float) -> Machine:
    """Unbalance shakes the machine once in each turn, and at nothing else."""
    return with_tones(machine, (1, amplitude_g))


def with_misalignment(machine: Machine, amplitude_g: float) -> Machine:
    """Misalignment shakes it mostly twice in each turn, at this amplitude, and less at once and three times."""
    return with_tones(machine, (1, 0.2 * amplitude_g), (2, amplitude_g), (3, 0.4 * amplitude_g))


def with_looseness(machine: Machine, amplitude_g: float, rattle_g: float = 0) -> Machine:
    """Looseness gives a long row of harmonics with half orders between them, and may rattle in each turn."""
    tones_g = [(half / 2, amplitude_g * (0.3 if half % 2 else 1)) for half in range(1, 21) if half < 8 or not half % 2]
    rattle = [Impacts(1, rattle_g, jitter=0.02, spread=0.4, pattern=(1, 0.6))] if rattle_g else []
    return with_impacts(with_tones(machine, *tones_g), *rattle)


def with_second_shaft(machine: Machine, order: float, amplitude_g: float) -> Machine:
    """Adds the lines of a shaft that turns `order` times for each turn of this one, through a belt or gears."""
    return with_tones(machine, (order, amplitude_g), (2 * order, 0.5 * amplitude_g), (3 * order, 0.2 * amplitude_g))


def with_gears(machine: Machine, teeth: int, other_teeth: int, mesh_g: float, sideband_share: float = 0.1) -> Machine:
    """Adds the mesh of a gear on this shaft with one on another, and the sidebands of both."""
    sidebands = [
        (harmonic * teeth + side * spacing, sideband_share * mesh_g / harmonic)
        for harmonic in (1, 2)
        for spacing in (1, teeth / other_teeth)
        for side in (-1, 1)
    ]
    return with_tones(machine, (teeth, mesh_g), (2 * teeth, 0.4 * mesh_g), *sidebands)


def with_chipped_tooth(machine: Machine, teeth: int, order: float, force_g: float, sidebands_g: float) -> Machine:
    """The tooth strikes once in each turn of its shaft, which turns `order` times for each turn of this one.

    `teeth` are those of this shaft's gear, and so the order of the mesh, which gains a row of sidebands.
    """
    sides = [side for side in range(-3, 4) if side and teeth + side * order > 0]
    machine = with_tones(machine, *((teeth + side * order, sidebands_g / abs(side) ** 0.5) for side in sides))
    return with_impacts(machine, Impacts(order, force_g, spread=0.08))


def with_poor_lubrication(machine: Machine, force_g: float) -> Machine:
    """Metal touches metal at random moments, which raises the highest frequencies and has no rhythm."""
    return with_impacts(machine, Impacts(40, force_g, LUBRICATION_RESONANCES, jitter=3, spread=0.7))


def with_drive(machine: Machine, switching_hz: float, poles: int, amplitude_g: float, slip: float = 0.02) -> Machine:
    """A variable-speed drive whistles beside its switching frequency, and the motor throbs at twice what it is fed."""
    throb_order = poles / (1 - slip)
    throb_hz = throb_order * machine.rpm / 60
    whistles_g = [(switching_hz + side * throb_hz, amplitude_g / max(abs(side), 1)) for side in range(-2, 3)]
    machine = replace(machine, fixed_tones_g=(*machine.fixed_tones_g, *whistles_g))
    return with_tones(machine, (throb_order, 0.3 * amplitude_g))
