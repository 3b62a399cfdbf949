"""An evaluation's report, for a person or as JSON."""

import textwrap
from collections.abc import Callable, Mapping

from msgspec.structs import asdict

from wakeline.cli.evaluation.measuring import Measured
from wakeline.cli.terminal import screen
from wakeline.cli.terminal.output import note, say
from wakeline.ranking.evaluation.comparison import Comparison
from wakeline.ranking.evaluation.measures import MAIN_MEASURE, MEASURES, Estimate
from wakeline.ranking.evaluation.report import Report, Slice

_EXAMPLES = 3


def warn(measured: Measured) -> None:
    gaps = measured.gaps
    for ids, what in (
        (gaps.unjudged_queries, "Queries that have no relevant document, and are not scored"),
        (gaps.unknown_queries, "Judgements of unknown queries, which are not scored"),
        (gaps.unknown_documents, "Judgements of unknown documents, which count as missed if relevant"),
    ):
        if ids:
            note(f"Warning: {what}: {len(ids):,}, such as {', '.join(map(repr, [*dict.fromkeys(ids)][:_EXAMPLES]))}.")
    for hint, count in measured.hints.most_common(_EXAMPLES):
        note(f"{count:,} of {len(measured.run.outcomes):,} replies said: {hint}")


def as_object(measured: Measured, report: Report, change: Comparison | None) -> dict[str, object]:
    return {
        "model": measured.model,
        **asdict(report),
        **asdict(measured.gaps),
        "hints": dict(measured.hints),
        "comparison": change,
    }


def show(measured: Measured, report: Report, change: Comparison | None) -> None:
    _show_slices(report.slices, _level)
    say(f"\nWeighted score {report.weighted_score:.3f}.")
    if report.empty_slices:
        say(f"It leaves out these slices, which have no queries: {', '.join(report.empty_slices)}.")
    say(f"Search p50 {report.p50_ms:.0f} ms, {f'with {measured.model}' if measured.model else 'without vectors'}.")
    if change:
        say("\nChange since the saved run, with * where the interval leaves out 0:")
        _show_slices(change.slices, _difference)
        say(f"\nWeighted score {change.weighted_score:+.3f}. By {MAIN_MEASURE}, {change.won} won, {change.lost} lost.")
        for word, moves in (("won ", change.most_won), ("lost", change.most_lost)):
            for move in moves:
                text = textwrap.shorten(move.text, 70, placeholder=" …")
                say(f"  {word} {move.before:.2f} -> {move.after:.2f}  {move.id}: {text}")


def _show_slices(slices: Mapping[str, Slice], cell: Callable[[Estimate], str]) -> None:
    rows = [[name, part.queries, *(cell(part.measures[each]) for each in MEASURES)] for name, part in slices.items()]
    screen.show(screen.table(["slice", "queries", *MEASURES], rows))


def _level(value: Estimate) -> str:
    return f"{value.mean:.3f}" + (" [{:.2f}, {:.2f}]".format(*value.interval) if value.interval else "")


def _difference(value: Estimate) -> str:
    if value.interval is None:
        return f"{value.mean:+.3f}"
    low, high = value.interval
    return f"{value.mean:+.3f} [{low:+.2f}, {high:+.2f}]{'' if low <= 0 <= high else '*'}"
