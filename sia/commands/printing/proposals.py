"""What a model proposed, in words."""

from sia.base.findings import count, describe
from sia.commands.terminal import Lines, styled, table_of
from sia.extras.models.proposals.shapes import (
    Distilled,
    LabelledReview,
    ModelPrecision,
    ModelReview,
    ProposedNotes,
    SecondLooks,
)

_MOST_LOSSES = 10


def _losses(result: Distilled | ModelReview | ProposedNotes | SecondLooks) -> Lines:
    for word, losses in (("Dropped", result["dropped"]), ("Not read", result["unread"])):
        yield from (styled(f"{word}: {each}", "dim") for each in losses[:_MOST_LOSSES])
        if rest := len(losses[_MOST_LOSSES:]):
            yield styled(f"{word}: {rest} more, which --json lists.", "dim")


def show_distilled(result: Distilled) -> Lines:
    models = ", ".join(dict.fromkeys(each["model"] for each in result["points"] if "model" in each))
    how = f"Inferred by {models}; each quote is on its line." if models else "A plain outline."
    yield styled(f"{result['path']}, {count(result['lines'], 'line')}. {how}", "bold")
    yield from table_of(
        [
            (each["line"], each["text"] + (f' ("{each["quote"]}")' if "quote" in each else ""))
            for each in result["points"]
        ]
    )
    yield from _losses(result)
    if result["omitted"]:
        cut = ", ".join(f"{key}: {number}" for key, number in result["omitted"].items())
        yield styled(f"Cut to fit --budget: {cut}.", "dim")


def _precision(measured: ModelPrecision) -> Lines:
    right, total = measured["right"], measured["right"] + measured["wrong"]
    record = f"right in {right} of {count(total, 'finding')} on {count(measured['diffs'], 'labelled diff')}"
    standing = (
        "Its findings are advice until it is right 80% of the time on 30 diffs."
        if measured["advice"]
        else "Its findings make `sia model review` exit 2."
    )
    yield styled(f"{measured['model']}: {record if total else 'no labelled diff yet'}. {standing}")


def show_review(result: ModelReview) -> Lines:
    if "brief" in result:
        yield styled("No model is set, so here is the brief for a reviewer.\n", "bold")
        yield styled(result["brief"])
    else:
        found, files = count(len(result["findings"]), "finding"), count(len(result["reviewed"]), "file")
        yield styled(f"{found} in {files}." if result["reviewed"] else "Nothing was reviewed.", "bold")
    yield from table_of([(each["number"], each["severity"], describe(each)) for each in result["findings"]])
    yield from _losses(result)
    for each in result["models"]:
        yield from _precision(each)
    if result["id"]:
        yield styled(f"Label each finding with `sia model label {result['id']} --right N --wrong N`.", "dim")


def show_labelled(result: LabelledReview) -> Lines:
    yield styled(f"Labelled {result['id']}.", "bold")
    for each in result["models"]:
        yield from _precision(each)


def show_proposed(result: ProposedNotes) -> Lines:
    from sia.commands.printing import candidates

    yield from candidates.show_listed(result)
    yield from _losses(result)


def show_looks(result: SecondLooks) -> Lines:
    for each in result["notes"]:
        yield styled(f"{each['id']}  {each['verdict']}  (inferred by {each['model']})", "bold")
        yield styled(f"  {each['reason']}")
        if "quoted_data" in each:
            yield styled(f'  It says: "{each["quoted_data"]}"')
        yield styled(f"  Next: {each['next']}", "dim")
    yield from _losses(result)
    is_idle = not (result["notes"] or result["unread"])
    yield styled("No shared note is staged or stale." if is_idle else "No note was changed.", "dim")
