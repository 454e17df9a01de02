"""Writes reference.md from the docstrings and signatures: python docs/make_reference.py"""

import ast
import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path

import shortlist as sl
from shortlist import options, sklearn
from shortlist.cli.app import COMMANDS, app

PAGE = Path(__file__).with_name("reference.md")
FUNCTIONS = {
    "Models": "fit search compare shrink anova report load",
    "Validation": "cross_validate bootstrap roc sample_size KFold Holdout Forward",
    "Effect sizes": "cohens_d hedges_g correlation odds_ratio risk_ratio risk_difference "
    "convert_effect bayes_factor bayes_factor_t minimum_bayes_factor posterior_probability",
    "Data and errors": "read_table penguins ShortlistError",
}
RESULTS = (
    "results.result.Result results.result.Predicts results.result.Trained "
    "results.marginal.Explains results.model.Fitted results.model.Model "
    "results.model_set.ModelSet results.chosen.ChosenModel results.average.Average "
    "results.shrinkage.Shrinkage results.saved.Saved results.diagnostics.Diagnostics "
    "results.cross_validation.CrossValidation results.bootstrap.Bootstrap results.roc.Roc "
    "reports.report.Report"
)
# A member is public if it has a docstring, but for these, which serve the library's own layers.
INTERNAL = (
    "bounds_the_mean entrant judged named of outcome performance_table rates_table shows_sites "
    "summary uncertainty verdict"
)
GROUPS = options.Options.__subclasses__()


def parts(docstring):
    """Its paragraphs, and its arguments by name, each on one line."""
    text, _, listed = inspect.cleandoc(docstring or "").partition("Args:")
    arguments = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", listed, re.MULTILINE)
    paragraphs = [one_line(each) for each in text.split("\n\n") if each.strip()]
    return paragraphs, {name: one_line(meaning) for name, meaning in arguments}


def one_line(text):
    """Outside code, these signs would be markup."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [re.sub(r"([*<~])", r"\\\1", piece) for piece in pieces[::2]]
    return "`".join(pieces)


SHARED = {pair for group in GROUPS for pair in parts(group.__doc__)[1].items()}


def spelled(name, function):
    signature = inspect.signature(function)
    kept = [each for each in signature.parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in kept])
    return name + str(bare).replace("'", '"')


def own_arguments(docstring, indent=""):
    pairs = parts(docstring)[1].items()
    return [f"{indent}- `{name}`: {text}" for name, text in pairs if (name, text) not in SHARED]


def function_entry(name, function):
    text, is_error = inspect.getdoc(function), function is sl.ShortlistError
    taken = [group for group in GROUPS if set(parts(group.__doc__)[1].items()) <= _pairs(text)]
    lines = [f"### {name}", "" if is_error else f"`{spelled(name, function)}`", *parts(text)[0]]
    return [*lines, "\n".join(own_arguments(text)), links("It also takes", taken)]


def _pairs(docstring):
    return set(parts(docstring)[1].items())


def links(opening, classes):
    named = ", ".join(f"[{each.__name__}](#{each.__name__.lower()})" for each in classes)
    return named and f"{opening}: {named}."


def group_entry(group):
    paragraphs, meanings = parts(group.__doc__)
    lines = [f"- `{field.name}`: {meanings[field.name]}" for field in dataclasses.fields(group)]
    return [f"### {group.__name__}", *paragraphs, "\n".join(lines)]


def result_classes():
    places = (place.rpartition(".") for place in RESULTS.split())
    return [getattr(import_module(f"shortlist.{module}"), name) for module, _, name in places]


def result_entry(result, listed):
    lines = []
    for name, member in vars(result).items():
        if name[0] == "_" or name in INTERNAL.split() or not hasattr(member, "__get__"):
            continue
        if member.__doc__ and member.__doc__ != type(member).__doc__:
            call = spelled(name, member) if inspect.isfunction(member) else name
            lines.append(f"- `{call}`: {' '.join(parts(member.__doc__)[0])}")
            lines += own_arguments(member.__doc__, "  ")
    bases = links("See also", [base for base in result.__mro__[1:] if base in listed])
    return [f"### {result.__name__}", *parts(result.__doc__)[0], "\n".join(lines), bases]


def kind_entries():
    """They are functions inside each kind's `methods`, so they are read from the source."""
    lines = []
    for path in sorted(Path(sl.__file__).with_name("kinds").rglob("*.py")):
        for kind in ast.parse(path.read_text(encoding="utf-8")).body:
            hooks = (n for n in getattr(kind, "body", ()) if getattr(n, "name", "") == "methods")
            for method in (n for hook in hooks for n in hook.body if type(n) is ast.FunctionDef):
                for argument in method.args.args:
                    argument.annotation = None
                call = f"{method.name.rstrip('_')}({ast.unparse(method.args)})"
                lines.append(f"- {kind.name}, `{call}`: {one_line(ast.get_docstring(method))}")
    opening = "A fit has those of its own kind, and a model set has its global model's."
    return ["### Methods of one kind of model", opening, "\n".join(lines)]


def command_entries():
    """A flag that means the same in several commands is explained once, after them."""
    in_groups = {f"--{name.replace('_', '-')}" for name, _ in SHARED}
    flags = {}
    for command in COMMANDS:
        arguments = app[command.__name__].assemble_argument_collection(parse_docstring=True)
        flags[command] = [(a.name, one_line(a.parameter.help or "")) for a in arguments if a.show]
    every = [flag for own in flags.values() for flag in own if flag[0] not in in_groups]
    common = dict.fromkeys(flag for flag in every if every.count(flag) > 1)
    blocks = []
    for command, own in flags.items():
        shared = [flag for flag in own if flag in common or flag[0] in in_groups]
        blocks += [f"### shortlist {command.__name__}", *parts(command.__doc__)[0]]
        blocks.append(", ".join(f"`{name}`" for name, _ in own))
        blocks.append("\n".join(f"- `{f[0]}`: {f[1]}" for f in own if f not in shared))
    lines = "\n".join(f"- `{name}`: {meaning}" for name, meaning in common)
    return [*blocks, "### Shared arguments", "The rest are the [options](#options) above.", lines]


def page():
    blocks = [
        "# Reference",
        "The public names, after `import shortlist as sl`. `docs/make_reference.py` writes this "
        "page from their docstrings.",
    ]
    for title, names in FUNCTIONS.items():
        blocks.append(f"## {title}")
        for name in names.split():
            blocks += function_entry(name, getattr(sl, name))
    blocks += ["## Options", "Give each by its own name, as in `sl.fit(f, d, robust=True)`."]
    blocks += [block for group in GROUPS for block in group_entry(group)]
    results = result_classes()
    blocks += ["## Results", *(b for result in results for b in result_entry(result, results))]
    blocks += [*kind_entries(), "## Estimators", "These are in `shortlist.sklearn`."]
    blocks += [b for name in sklearn.__all__ for b in function_entry(name, getattr(sklearn, name))]
    blocks += ["## Commands", *command_entries()]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
