"""`wakeline eval`"""

from pathlib import Path
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import say_json
from wakeline.domain.errors import UsageError


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A set in BEIR's layout.")],
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Judge by qrels/NAME.tsv.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep this run, for --compare.")] = None,
    compare: Annotated[Path | None, typer.Option(metavar="FILE", help="Compare with a saved run.")] = None,
    config: options.ConfigFile = None,
    index: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to keep the corpus's index. With no corpus, the index to measure."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The embedding model, or none.")] = None,
    as_json: options.Json = False,
) -> None:
    """Score search on judged queries."""
    from wakeline.cli.evaluation import output
    from wakeline.cli.evaluation.corpus_index import corpus_index
    from wakeline.cli.evaluation.measuring import measure_index, search_request
    from wakeline.cli.workspace import Workspace
    from wakeline.ranking.evaluation import comparison
    from wakeline.ranking.evaluation.beir import read_set
    from wakeline.ranking.evaluation.report import report
    from wakeline.ranking.evaluation.run import load_run, save_run

    # Every mistake that can show now does, before minutes of embedding.
    workspace, judged = Workspace(config, index), read_set(folder, split)
    for query in judged.queries:
        search_request(query)
    if saved := load_run(compare) if compare else None:
        comparison.check_comparable(saved, judged)
    if save and (save.is_dir() or not save.parent.is_dir()):
        raise UsageError(f"Cannot write {save}.", "Give --save a file in a folder that exists.")

    if judged.corpus:
        with corpus_index(workspace, judged.corpus, model, keep=index is not None):
            measured = measure_index(workspace, judged, None)
    elif workspace.folder.exists():
        measured = measure_index(workspace, judged, model)
    else:
        raise UsageError(
            f"{folder} has no corpus.jsonl, and there is no index at {workspace.folder.path}.",
            "Add the corpus, or give --index the index whose records the judgements name.",
        )

    if save:
        save_run(measured.run, save)
    figures, change = report(measured.run), comparison.compare(saved, measured.run) if saved else None
    output.warn(measured)
    if as_json:
        say_json(output.as_object(measured, figures, change))
    else:
        output.show(measured, figures, change)
