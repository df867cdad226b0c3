"""Writes the manual's reference pages from the code. Run it with `make docs`."""

import ast
import dataclasses
import inspect
import re
import textwrap
from pathlib import Path

import typer

import edgebear
from edgebear import verdict
from edgebear.cli.main import app
from edgebear.cli.settings import OPTIONS as RUN_OPTIONS
from edgebear.runtime import monitor

DOCS = Path(__file__).parents[2] / "docs"
NOTICE = "<!-- `make docs` writes this page from the code. Edit the help texts and docstrings, and not this file. -->"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def commands_of(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def is_argument(parameter):
    return parameter.param_type_name == "argument"


def spelling(parameter):
    if is_argument(parameter):
        return (parameter.metavar or parameter.name.upper()) + "..." * (parameter.nargs == -1)
    return parameter.opts[0] + ("" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}")


def parameter_row(parameter):
    if parameter.required:
        default = "Required"
    elif isinstance(parameter.show_default, str):
        default = parameter.show_default
    else:
        default = "" if parameter.default is None or parameter.default is False else str(parameter.default)
    return f"`{spelling(parameter)}`", parameter.help, default.replace("$", r"\$")


def commands_page():
    commands = dict(commands_of(typer.main.get_command(app)))
    of_run = {parameter_row(each) for each in commands["run"].params if each.name in RUN_OPTIONS}
    parts = [
        "# Command reference",
        NOTICE,
        "`edgebear COMMAND --help` prints the same text, and `edgebear --version` prints the version.",
        table(
            ["Command", "Purpose"],
            [(f"[`{name}`](#edgebear-{name.replace(' ', '-')})", each.help) for name, each in commands.items()],
        ),
    ]
    for name, command in commands.items():
        shared = [each for each in command.params if name != "run" and parameter_row(each) in of_run]
        needed = [
            spelling(each) if each.required else f"[{spelling(each)}]"
            for each in command.params
            if each.required or is_argument(each)
        ]
        usage = ["edgebear", name, *needed, *["[OPTIONS]"] * (len(needed) < len(command.params))]
        parts += [f"## edgebear {name}", f"```\n{' '.join(usage)}\n```"]
        if rows := [parameter_row(each) for each in command.params if each not in shared]:
            parts.append(table(["Option", "Meaning", "Default"], rows))
        if shared:
            names = ", ".join(f"`{each.opts[0]}`" for each in shared)
            parts.append(
                textwrap.fill(
                    f"It also takes these options of [`run`](#edgebear-run): {names}.", 120, break_on_hyphens=False
                )
            )
    return parts


def source_of(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def signature(function, name):
    """The source is read, as `inspect.signature` spells types differently in each version of Python and NumPy."""
    node = source_of(function)
    node.args.args = [each for each in node.args.args if each.arg != "self"]
    returns = f" -> {ast.unparse(node.returns)}" if node.name != "__init__" else ""
    arguments = ast.unparse(node.args).replace("=", " = ")
    if len(name + arguments + returns) > 110:
        arguments = "".join(f"\n    {each}," for each in re.split(r", (?=\*|\w+: (?!None))", arguments)) + "\n"
    return f"```\n{name}({arguments}){returns}\n```"


def fields_table(kind):
    rows = []
    for node in source_of(kind).body:
        if isinstance(node, ast.AnnAssign):
            rows.append([f"`{node.target.id}`", f"`{ast.unparse(node.annotation)}`", ""])
        elif rows and isinstance(node, ast.Expr):
            rows[-1][2] = " ".join(node.value.value.split())
    columns = 3 if any(note for *_, note in rows) else 2
    return table(["Field", "Type", "Note"][:columns], [row[:columns] for row in rows])


def describe(thing, heading):
    name = thing.__name__
    parts = [f"{heading} {name}", ast.get_docstring(source_of(thing))]
    if inspect.isfunction(thing):
        parts.insert(1, signature(thing, f"edgebear.{name}"))
    elif dataclasses.is_dataclass(thing):
        parts.append(fields_table(thing))
    else:
        if thing is edgebear.Monitor:
            keywords = f"Its keywords are {', '.join(f'`{each}`' for each in monitor.OPTIONS)}."
            parts.insert(1, signature(thing.__init__, f"edgebear.{name}"))
            parts.append(textwrap.fill(keywords, 120))
        for method in vars(thing).values():
            if inspect.isfunction(method) and not method.__name__.startswith("_"):
                title = f"{name}.{method.__name__}"
                parts += [f"{heading}# {title}", signature(method, title), inspect.getdoc(method)]
    return filter(None, parts)


def python_page():
    parts = [
        "# Python reference",
        NOTICE,
        "These are the public names of the package `edgebear`. [From Python](python.md) has examples.",
    ]
    for name in edgebear.__all__:
        parts += describe(getattr(edgebear, name), "##")
    parts += ["## The parts of a verdict", "These classes are in `edgebear.verdict`."]
    for kind in vars(verdict).values():
        if dataclasses.is_dataclass(kind) and kind is not verdict.Verdict:
            parts += describe(kind, "###")
    return parts


def pages():
    made = {"commands.md": commands_page(), "python-reference.md": python_page()}
    return {DOCS / name: "\n\n".join(parts) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
