"""The manual's examples run as they are written, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import reference
import typer
from helpers import RATE_HZ, vibration, write_wav
from live import Running, free_port

from edgebear.cli.main import app
from edgebear.config import plant_file
from edgebear.outputs import advice
from edgebear.readers import labels
from edgebear.runtime.setup import check
from edgebear.verdict import Status

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need hardware, a network, root or minutes, so only their options are checked.
NOT_QUICK = re.compile(
    r"/dev/|hw:|/var/|--pace|--config|--protocol|-model\b(?! (?:gmm|mtl))|trained/"
    r"|edgebear (?:train|import|reproduce|assess|bench|data)"
)


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line.strip() for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if re.search(r"(?:^|\| )edgebear ", line)]


def quick_commands(page):
    return [line for line in commands(page) if not NOT_QUICK.search(line)]


def pages_with(content):
    return pytest.mark.parametrize("page", list(filter(content, PAGES)), ids=lambda page: page.stem)


@pages_with(commands)
def test_every_command_takes_its_options(page):
    for line in commands(page):
        words, command = shlex.split(line.partition(" > ")[0], comments=True), typer.main.get_command(app)
        words = words[words.index("edgebear") + 1 :]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)


@pytest.mark.data
@pages_with(quick_commands)
def test_the_quick_commands_run(page, data, tmp_path):
    samples_g = vibration(5, RATE_HZ)
    write_wav(tmp_path / "monday.wav", samples_g, RATE_HZ)
    np.save(tmp_path / "pump.npy", 9.80665 * samples_g)
    rows = np.column_stack([np.arange(len(samples_g)) / RATE_HZ, samples_g])
    np.savetxt(tmp_path / "pump.csv", rows, "%.6f", ",", header="time (s),x (g)", comments="")
    (1680 * samples_g).astype("<i2").tofile(tmp_path / "samples.raw")
    for name in ("cwru", "pronostia"):
        (tmp_path / name).symlink_to(data / name)

    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for line in quick_commands(page):
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        assert done.stdout, line


@pages_with(lambda page: blocks(page, "python") and page.name != "import.md")  # which cli/test_import.py runs
def test_the_python_runs(page):
    port = free_port()
    server = Running("--device", "sim", "--pace", 1, "--http", port)
    try:
        server.until()
        for code in blocks(page, "python"):
            command = [sys.executable, "-c", code.replace(":8080", f":{port}")]
            printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            assert re.search(r"^False$|status.: .learning", printed, re.MULTILINE), printed
    finally:
        server.stop()


def test_the_example_files_are_read(tmp_path):
    (tmp_path / "plant.toml").write_text(*blocks(ROOT / "docs/sensors.md", "toml"))
    assert [each.name for each in check(plant_file.read(tmp_path / "plant.toml"))] == ["pump7", "fan2"]

    (tmp_path / "plant.toml").write_text(*blocks(ROOT / "docs/machines.md", "toml"))
    assert [len(each.machine.bearings) for each in check(plant_file.read(tmp_path / "plant.toml"))] == [3, 0]

    (table,) = blocks(ROOT / "docs/training.md", "csv")
    (tmp_path / "labels.csv").write_text(table)
    for path in (tmp_path / row.partition(",")[0] for row in table.splitlines()[1:]):
        path.parent.mkdir()
        path.touch()
    assert labels.columns_in(tmp_path) == ["fault", "rpm"]


def test_the_example_verdict_has_the_real_keys(cli):
    (shown,) = map(json.loads, blocks(ROOT / "docs/running.md", "json"))
    real = cli("run", "--device", "sim", "--json").verdicts[-1]
    assert shown.keys() == real.keys()
    assert shown["levels"].keys() == real["levels"].keys()


def test_the_reference_pages_match_the_code():
    for path, text in reference.pages().items():
        assert path.read_text(encoding="utf-8") == text, f"docs/{path.name} is out of date. Run `make docs`."


def test_the_guide_gives_the_programs_own_advice():
    guide = (ROOT / "docs/statuses.md").read_text()
    actions = dict(re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", guide, re.MULTILINE))
    given = {kind: action for kind, (_, action) in advice.FINDINGS.items()}
    given |= advice.ALARM_ACTIONS | {"sensor_fault": advice.SENSOR_ACTION}
    assert given.items() <= actions.items()
    assert set(get_args(Status)) <= actions.keys()


@pages_with(bool)
def test_links_lead_somewhere(page):
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (name, anchor)
