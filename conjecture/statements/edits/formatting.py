"""Edits in the library's notation, for display: `\\/ -> /\\, c= -> c= reversed`."""

from conjecture.statements.core.library import Library
from conjecture.statements.edits.edit import Edit, Step, get_step_additions
from conjecture.statements.edits.prefix_form import HOLES, get_head, is_type


def format_symbol(head: str, library: Library, is_negated: bool = False) -> str:
    """Return the notation of constructor `head`. A negation uses its antonym, as `>` for `<=`."""
    notations = [
        library.notations[index] for index in library.tables.notations_by_head.get(head, ())
    ]
    notations.sort(
        key=lambda notation: list(notation.visible_loci) != sorted(notation.visible_loci)
    )
    for notation in notations:
        if (notation.form.head == "not") == is_negated:
            return f"{notation.symbol} {notation.closing_symbol}".strip()
    prefix = "non " if library.get_kind(head) == "adjective" else "not "
    return prefix + notations[0].symbol if notations else prefix * is_negated + head


def _format_template(template: str, library: Library) -> str:
    tokens = [token for token in template.split() if token[0] not in "#?"]
    words = [format_symbol(get_head(token), library) for token in tokens]
    if tokens and is_type(tokens[0]):
        words = words[1:] or ["set"]
    return " ".join(words)


def _describe_step(step: Step, library: Library) -> str:
    pattern = _format_template(step.pattern, library)
    replacement = _format_template(step.replacement, library)
    if pattern == replacement and (added_symbols := get_step_additions(step)):
        replacement = " ".join(sorted(map(get_head, added_symbols)))  # overloads of one notation
    holes = [token for token in step.replacement.split() if token in HOLES]
    order = " reversed" if " " not in step.pattern and holes != sorted(holes) else ""
    occurrence = f" at place {step.occurrence}" if step.occurrence else ""
    return f"{pattern} -> {replacement or 'its argument'}{order}{occurrence}"


def describe_edit(edit: Edit, library: Library) -> str:
    """Return the steps of `edit` in the notation of `library`, without repeats."""
    return ", ".join(dict.fromkeys(_describe_step(step, library) for step in edit))
