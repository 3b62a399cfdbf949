"""`wakeline check` for a database."""

from collections.abc import Iterator
from contextlib import closing

from wakeline.connectors.direct.engines import open_database
from wakeline.connectors.direct.plan import Planner, check_plan
from wakeline.connectors.direct.remarks import by_reason, listed
from wakeline.connectors.direct.watermark import watermark_of
from wakeline.connectors.finding import Finding
from wakeline.domain.errors import UsageError
from wakeline.domain.links import Graph


def check_database(planner: Planner, server_name: str | None) -> Iterator[Finding]:
    source, rules = planner.source, planner.rules
    with closing(open_database(source)) as database:
        tables = database.tables()
        chosen = planner.chosen(tables)
        paths = {table.path for table in chosen}
        yield Finding("ok" if chosen else "warning", f"Connected. Tables and views to mirror: {len(chosen)}.")
        if source.mode == "polling":
            yield Finding("ok", "Every table is polled, as the config asks.")
        else:
            yield from database.check(server_name, lambda table: table.path in paths)
    yield from (Finding("warning", message) for message in planner.unmatched(tables))
    if views := [planner.collection(table.path) for table in tables if table.view and table.path not in paths]:
        yield Finding("ok", f"Views are left out unless `views` names them: {listed(views)}.")
    if source.mode == "polling" or source.kind == "sqlite":  # Else the engine has said so, with the statement.
        for reason, names in by_reason((planner.collection(t.path), t.unreadable) for t in chosen).items():
            yield Finding("warning", f"{names} cannot be read: {reason}.")
    plans = planner.plans([table for table in chosen if not table.unreadable], None)
    for plan in plans.values():
        try:
            rules.check_spelling(plan.collection, plan.schema, plans)
            check_plan(plan, rules)
            watermark_of(plan, rules)
        except UsageError as error:
            yield Finding("error", str(error))
        else:
            unknown = rules.of(plan.collection).unknown_columns(plan.collection, plan.schema)
            yield from (Finding("warning", message) for _, message in unknown if rules.own(plan.collection))
    for reason, names in by_reason(
        (p.collection, None if p.table.unlogged else p.polled) for p in plans.values()
    ).items():
        yield Finding("ok", f"{names} will be polled: {reason}.")
    if keyless := [name for name, plan in plans.items() if not plan.key]:
        yield Finding("ok", f"Rows are known by their whole content where there is no key: {listed(keyless)}.")
    schemas = {name: plan.schema for name, plan in plans.items()}
    graph = Graph(schemas, (key for plan in plans.values() for key in plan.references), rules)
    yield from (Finding("warning", message) for message in graph.warnings)
