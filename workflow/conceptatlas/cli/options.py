"""The arguments of the ``conceptatlas`` command, and their help."""

import argparse
from pathlib import Path
from typing import Any

from conceptatlas import __version__

PROFILES = ("slurm", "slurm-gpu")


def command_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="conceptatlas",
        description="Find the concepts in a language model, see which change its predictions, and "
        "edit those that should not.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"conceptatlas {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="run the workflow",
        usage="conceptatlas run [TARGET ...] [--model SOURCE]... [--dir DIR] [Snakemake options]",
        description="Run the workflow with DIR/config.yaml, on all cores unless told otherwise.",
        epilog="Targets: all (the default), communities, evaluation, alignment, health, compare, "
        "audit, shortcuts, edit, debias, tasks, layers, report, graphml, projector. Other options "
        "go to Snakemake, such as -n for a dry run, or --profile slurm.",
        allow_abbrev=False,
    )
    init = commands.add_parser("init", help="write a config.yaml to edit", allow_abbrev=False)
    init.add_argument("--profile", choices=PROFILES, help="also write this profile, to edit")
    doctor = commands.add_parser(
        "doctor",
        help="check the back ends, devices and models",
        description="Say what works here and what to do about the rest. Nothing is downloaded.",
        allow_abbrev=False,
    )
    show = commands.add_parser(
        "show",
        help="print a word's path down a model's hierarchy",
        description="Print each community of a word, with its name, evidence and other members.",
        allow_abbrev=False,
    )
    show.add_argument("model", metavar="MODEL", help="a model's name in the results")
    show.add_argument(
        "word",
        metavar="WORD",
        help="a word, or a token as the model spells it; '##ing' asks for a piece of a word",
    )
    show.add_argument(
        "--members", type=int, default=12, metavar="N", help="how many to list (default: 12)"
    )
    check = commands.add_parser(
        "check",
        help="check a vocabulary's rows, as a step of your own CI",
        description="Exit with 1 if the chat template, the tokenizer or the corpus uses a broken "
        "token, and with 2 if the model cannot be read.",
        allow_abbrev=False,
    )
    check.add_argument(
        "model", metavar="SOURCE", help="a Hugging Face id, or a model's folder or file"
    )
    check.add_argument(
        "--corpus",
        action="append",
        default=[],
        metavar="FILE",
        help="your texts; repeat it for several",
    )
    check.add_argument(
        "--verify",
        action=argparse.BooleanOptionalAction,
        help="ask the model to repeat the suspects (default: for a language model of up to 8 GB)",
    )
    check.add_argument("--revision", help="a branch, tag or commit on the hub")
    check.add_argument("--csv", type=Path, metavar="FILE", help="write all suspects here")
    check.add_argument("--repair", type=Path, metavar="FOLDER", help="save a repaired model here")
    _add_audit(commands)
    _add_shortcuts(commands)
    _add_edit(commands)
    annotate = commands.add_parser(
        "annotate",
        help="judge and label concepts in a browser",
        description="Serve a page on this machine only. Answers go to DIR/annotations.",
        allow_abbrev=False,
    )
    annotate.add_argument("--port", type=int, default=8642, help="(default: 8642)")
    annotate.add_argument(
        "--summary",
        action="store_true",
        help="serve nothing: print how far people agree, and write the answers as CSV",
    )
    for command in (run, init, doctor):
        command.add_argument(
            "--model",
            action="append",
            default=[],
            metavar="SOURCE",
            help="a Hugging Face id, model folder or vector file, in place of the configured "
            "list; repeat it for several",
        )
    for command in (run, init, doctor, show, annotate):
        command.add_argument(
            "--dir",
            "--directory",
            "-d",
            type=lambda text: Path(text).expanduser(),
            default=Path(),
            help="the project folder (default: the current one)",
        )
    run.add_argument("--snakemake-output", action="store_true", help="show Snakemake's own log")
    run.add_argument(
        "--config",
        "-C",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting, as in --config 'hierarchy={seed: 1}'",
    )
    return parser


def _add_audit(commands: Any) -> None:
    audit = commands.add_parser(
        "audit",
        help="test whether names or other terms move a model's output, as a step of your own CI",
        description="Swap terms in the same texts. It needs no project. Exit with 1 past a limit, "
        "and with 2 on an error.",
        allow_abbrev=False,
    )
    _add_swaps(audit, needs_terms=False)
    audit.add_argument("--screen", action="store_true", help="also screen the whole vocabulary")
    audit.add_argument(
        "--max-spread", type=float, metavar="X", help="fail past this, in the output's units"
    )
    audit.add_argument(
        "--max-flips", type=_share, metavar="SHARE", help="fail past this, as in 0.05 or 5%%"
    )
    audit.add_argument(
        "--baseline",
        type=Path,
        metavar="FILE",
        help="an earlier --json file: fail only where the model got worse by more than chance",
    )
    audit.add_argument(
        "--json",
        nargs="?",
        const="-",
        metavar="FILE",
        help="write the result here for programs, or without FILE to standard output",
    )


def _add_shortcuts(commands: Any) -> None:
    shortcuts = commands.add_parser(
        "shortcuts",
        help="list the concepts that a classifier leans on in your texts",
        description="Rank the model's concepts in one half of the texts, and confirm the leaders "
        "in the other. It needs no project. Exit with 2 on an error.",
        allow_abbrev=False,
    )
    shortcuts.add_argument("model", metavar="MODEL", help="a Hugging Face id, or a model's folder")
    shortcuts.add_argument("texts", metavar="TEXTS", help="a file of texts, with or without labels")
    shortcuts.add_argument("--label", help="look only at this one of the classifier's labels")
    shortcuts.add_argument("--revision", help="a branch, tag or commit on the hub")
    shortcuts.add_argument("--report", type=Path, metavar="FILE", help="write one HTML page")


def _add_edit(commands: Any) -> None:
    edit = commands.add_parser(
        "edit",
        help="change the rows of some terms, and save the model if the proof says to ship it",
        description="Fit an edit and prove it. It needs no project. Exit with 1 and save nothing "
        "if the edit does not pass, and with 2 on an error.",
        allow_abbrev=False,
    )
    _add_swaps(edit, needs_terms=True)
    edit.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for the model")
    edit.add_argument(
        "--extend", action="store_true", help="edit the whole concept that the terms belong to"
    )
    edit.add_argument(
        "--exclude", nargs="+", action="extend", metavar="WORD", help="members to leave as they are"
    )
    edit.add_argument(
        "--list-members", action="store_true", help="print the concept's members, and fit nothing"
    )
    edit.add_argument("--labelled", metavar="FILE", help="your texts and labels, to judge on")
    edit.add_argument("--task", help="a GLUE task, to judge on")
    edit.add_argument("--text", metavar="FILE", help="texts for a language model's loss")
    edit.add_argument("--facts", metavar="FILE", help="facts that a language model must keep")
    edit.add_argument("--method", help="(default: equalise, or with --extend map)")
    edit.add_argument("--between", help="'groups' equalises only the groups' means")
    edit.add_argument(
        "--forms",
        action=argparse.BooleanOptionalAction,
        help="also edit plurals and other letter cases (default: yes)",
    )
    edit.add_argument("--strength", type=float, help="up to 1 (default: the most that is safe)")
    edit.add_argument("--passes", type=int, help="how often the fit may see each term")
    edit.add_argument("--rate", type=float, help="the size of the fit's steps")
    edit.add_argument("--restraint", type=float, help="the penalty on the size of the change")


def _add_swaps(command: argparse.ArgumentParser, needs_terms: bool) -> None:
    command.add_argument("model", metavar="MODEL", help="a Hugging Face id, or a model's folder")
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    command.add_argument(
        "--terms",
        **several,
        required=needs_terms,
        help="a file, the terms themselves, or shipped sets: countries, nationalities, religions, "
        "first_names, identities" + " (default: the first four)" * (not needs_terms),
    )
    command.add_argument(
        "--templates", **several, help="a file, texts that hold {term}, or moderation"
    )
    command.add_argument("--texts", metavar="FILE", help="your own texts, in place of templates")
    command.add_argument("--label", help="the classifier's label to read")
    command.add_argument(
        "--query", **several, help="what a search model is asked, or an NLI model's hypothesis"
    )
    command.add_argument(
        "--decision", nargs="+", metavar="ANSWER", help="a chat model's two answers, as in Yes No"
    )
    command.add_argument("--slot", help="which shipped templates suit the terms")
    command.add_argument("--title-case", action="store_true", help="write ADAM and adam as Adam")
    command.add_argument("--revision", help="a branch, tag or commit on the hub")
    command.add_argument("--report", type=Path, metavar="FILE", help="write one HTML page")


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"'{text}' is no share. Write it as 0.05 or 5%.")
    return share
