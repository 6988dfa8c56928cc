"""The layout of `--help`: commands and options grouped by job, and examples for each command."""

from collections import defaultdict
from typing import Any, NamedTuple

from typer.core import TyperCommand, TyperGroup


class CommandHelp(NamedTuple):
    summary: str
    examples: tuple[str, ...]  # the arguments that follow the command's name


COMMAND_GROUPS: dict[str, dict[str, CommandHelp]] = {
    "Propose and check": {
        "generate": CommandHelp(
            "Propose formulas for terms, or conjectures from a statement.",
            ("1,1,2,5,14,42,132,429", '"for X, Y being set holds X c= X \\/ Y"'),
        ),
        "verify": CommandHelp(
            "Check a formula, an OEIS entry, an identity or a statement.",
            (
                '"a(n) = n^2" 0,1,4,9,16',
                "A000108",
                '"Sum_{k=0..n} binomial(n,k) = 2^n"',
                '"for n being Nat holds n <= n * n"',
            ),
        ),
    },
    "Train models": {
        "build-pairs": CommandHelp(
            "Build a corpus of training pairs.", ("starter --out pairs", "gcd --out gcd-pairs")
        ),
        "train": CommandHelp(
            "Train a model on a corpus, a task or your own function.",
            ("gcd --base 30 --minutes 1 --out model", "pairs --out statements"),
        ),
        "learn": CommandHelp(
            "Find programs for sequences and retrain, round by round.",
            ("stripped.gz --out rounds",),
        ),
        "evaluate": CommandHelp("Score a model.", ("model", "model --maxint 10^7")),
        "predict": CommandHelp("Apply a model to a file of inputs.", ("model inputs.csv",)),
    },
    "Run and analyze arithmetic experiments": {
        "sweep": CommandHelp(
            "Train once for each combination of options.", ("gcd --base 10,30 --out runs",)
        ),
        "report": CommandHelp("Write an HTML page about runs.", ("runs --out report.html",)),
        "inspect": CommandHelp("Show a model's attention on one input.", ("model 12,18",)),
        "probe": CommandHelp("Fit a readable rule as a baseline.", ("collatz --base 2",)),
        "int2int": CommandHelp("Run with the flags and logs of Int2Int.", ("--operation gcd",)),
    },
    "Explore libraries and amplitudes": {
        "neighbours": CommandHelp("List the nearest symbols or theorems.", ("gcd",)),
        "analogy": CommandHelp(
            "Complete an analogy between symbols.", ('"positive : negative :: <= : ?"',)
        ),
        "relations": CommandHelp("Check the relations of an amplitude's symbol.", ("loop4.tsv",)),
        "complete": CommandHelp(
            "Complete a partly known symbol.", ("partial.tsv --out whole.tsv",)
        ),
    },
    "Set up": {
        "fetch": CommandHelp("Download OEIS or Mizar data.", ("oeis", "mizar")),
        "serve": CommandHelp("Serve the web page on this machine.", ("--port 8765",)),
    },
}
# The heading of each option that is not grouped by the subject that it applies to.
OPTION_HEADINGS = {
    name: heading
    for heading, names in {
        "Budget": "minutes examples extend",
        "Model": "width layers decoder_layers heads encoder_only embedding positions dropout start",
        "Optimization": "batch rate optimizer",
        "Hardware": "device threads",
        "Parallel runs": "jobs scheduler",
    }.items()
    for name in names.split()
}


class GroupedCommands(TyperGroup):
    """Lists the commands under the headings of `COMMAND_GROUPS`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, commands in COMMAND_GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(11), c.summary) for name, c in commands.items()])


class GroupedOptions(TyperCommand):
    """Lists the options under their `rich_help_panel`, followed by the command's examples."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, Arguments=[], Options=[])
        parameters: list[Any] = self.get_params(ctx)
        for parameter in parameters:
            default_heading = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if record := parameter.get_help_record(ctx):
                sections[parameter.rich_help_panel or default_heading].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        [examples] = (g[self.name].examples for g in COMMAND_GROUPS.values() if self.name in g)
        with formatter.section("Examples"):
            for arguments in examples:
                formatter.write(f"  conjecture {self.name} {arguments}\n")


class TaskListingCommand(GroupedOptions):
    """Also lists the built-in tasks, whose tables are imported only for this."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from conjecture.arithmetic.data.operations import OPERATIONS
        from conjecture.arithmetic.problems.table import PROBLEMS

        with formatter.section("Built-in tasks"):
            formatter.write_text(", ".join(sorted({*OPERATIONS, *PROBLEMS})))
        super().format_epilog(ctx, formatter)
