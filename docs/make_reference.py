"""Writes reference.md from the public names' signatures and docstrings."""

import ast
import inspect
import itertools
import re
import textwrap
from pathlib import Path

import gamete as gm

PAGE = Path(__file__).with_name("reference.md")
# The first class that a public name is, or derives from, decides its section.
SECTIONS = {
    "Spaces": (gm.spaces.Space, gm.spaces.variables.Variable),
    "Algorithms": (gm.Algorithm, gm.Round, gm.Islands),
    "Selection": gm.operators.selection.Selection,
    "Crossover": gm.operators.crossover.Crossover,
    "Mutation": gm.operators.mutation.Mutation,
    "Survival": gm.operators.survival.Survival,
}
PROTOCOL = [gm.Algorithm, gm.Optimizer, gm.Task, gm.Batch, gm.Scores, gm.Population]
# Only gamete calls these constructors.
MADE_FOR_YOU = [gm.Result, gm.Task, gm.Batch, gm.Scores, gm.Population]
# The members that are listed. None stands for all without a leading underscore.
MEMBERS = {
    gm.Run: None,
    gm.Result: None,
    gm.Algorithm: ["start"],
    gm.Optimizer: ["ask", "tell", "population", "adopt"],
    gm.Task: ["rng", "batch", "read"],
    gm.Batch: ["stored"],
    gm.problems.Robby: ["evaluate", "measure", "replay", "parse"],
    gm.problems.Sines: ["function"],
}


def docstring(thing):
    if not thing.__doc__:
        raise ValueError(f"{thing!r} has no docstring")
    return inspect.cleandoc(thing.__doc__)


def one_line(text):
    return " ".join(text.split())


def signature(name, thing):
    """Without the annotations, which Python versions print differently."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name not in ("self", "unknown")
    ]
    return f"{name}{inspect.Signature(parameters)}"


def markdown(text):
    """From NumPy's docstring style."""
    summary, *rest = re.split(r"^(Parameters|Examples)\n-+\n", text, flags=re.M)
    blocks = [summary.strip()]
    for heading, body in zip(rest[::2], rest[1::2]):
        if heading == "Examples":
            blocks.append(f"```pycon\n{body.strip()}\n```")
        else:
            pairs = re.findall(r"^(\S.*)\n((?: .*\n?)+)", body, re.M)
            rows = (f"| `{name}` | {one_line(meaning)} |" for name, meaning in pairs)
            blocks.append("\n".join(["| Parameter | Meaning |", "|---|---|", *rows]))
    return blocks


def members(cls):
    """Its documented fields, then its properties and methods."""
    body = ast.parse(inspect.getsource(cls)).body[0].body
    for field, text in itertools.pairwise(body):
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
            yield field.target.id, text.value.value
    for name in MEMBERS[cls] or [name for name in vars(cls) if not name.startswith("_")]:
        member = getattr(cls, name)
        yield signature(name, member) if callable(member) else name, docstring(member)


def entry(name, thing):
    blocks, text = [f"### {name}"], docstring(thing)
    if thing in (gm.maximize, gm.solve):  # Their keywords are those of `minimize`.
        call = signature(name, thing).partition("*")[0] + "...)"
        text = text.partition("\nParameters")[0]
    else:
        call = None if thing in MADE_FOR_YOU else signature(name, thing)
    if call:
        blocks.append(f"```text\n{textwrap.fill(call, 96, subsequent_indent='    ')}\n```")
    blocks += markdown(text)
    if thing in MEMBERS:
        rows = (f"| `{member}` | {one_line(meaning)} |" for member, meaning in members(thing))
        blocks.append("\n".join(["| Member | Meaning |", "|---|---|", *rows]))
    return blocks


def section_of(thing):
    if thing in PROTOCOL:
        return "Writing an algorithm"
    bases = SECTIONS.items() if inspect.isclass(thing) else ()
    return next((title for title, base in bases if issubclass(thing, base)), "Searching")


def page():
    sections = {title: [] for title in ("Searching", *SECTIONS, "Writing an algorithm")}
    for name in sorted(gm.__all__, key=lambda name: (name != "minimize", name[0].isupper(), name)):
        thing = getattr(gm, name)
        if inspect.ismodule(thing):
            inside = (entry(f"{name}.{own}", getattr(thing, own)) for own in thing.__all__)
            sections[f"gamete.{name}"] = [docstring(thing), *itertools.chain(*inside)]
        else:
            sections[section_of(thing)] += entry(name, thing)
    links = (f"[{t}](#{t.lower().replace('.', '').replace(' ', '-')})" for t in sections)
    blocks = [
        "# Reference",
        "Every public name of `gamete`. `python docs/make_reference.py` makes this page from the "
        "docstrings.",
        ",\n".join(links),
        *itertools.chain(*([f"## {title}", *entries] for title, entries in sections.items())),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
