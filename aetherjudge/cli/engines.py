"""`aetherjudge engines`."""

from aetherjudge.cli.output import JsonOption, note, prints_aside, show, table
from aetherjudge.cli.workspace import workspace
from aetherjudge.io.errors import InputError


def engines(as_json: JsonOption = False) -> None:
    """List the engines, those of installed packages too, with their kinds on the bench and for advice."""
    from aetherjudge.core import registry
    from aetherjudge.core.catalogue import ENGINES, PROGRAMS
    from aetherjudge.core.engines.spec import EngineSpec
    from aetherjudge.judge.ledger.ledger import read_ledger
    from aetherjudge.study.champions import changed_champions

    ledger = read_ledger(workspace())
    advisor = ledger.production("advisor")
    specs, rows, problems = ledger.engines(), [], []
    for key, offered in registry.engines.offers().items():
        if key in ENGINES | PROGRAMS or ":" in key or (key in specs and specs[key].key != key):
            problems += [
                f"engine {key}: the entry point of {each.package} is ignored, as that key is taken or not "
                f"allowed; name its engine as {each.target}"
                for each in offered
            ]
        else:
            specs.setdefault(key, EngineSpec(key))
    for key, spec in specs.items():
        try:
            if spec.key in registry.engines.offers():
                # Only an import shows that an entry point works.
                with prints_aside():
                    spec.check_factory()
            statuses = ledger.standing(key, "bench"), ledger.standing(key, "advisor")
            summary = spec.entry.summary if spec.key == key else f"A variant of {spec.key}, from a slice"
            rows.append((key, *statuses, spec.entry.version, summary))
        except InputError as error:
            problems.append(str(error))
    problems += changed_champions(workspace(), ledger)
    columns = ("key", "kind", "advisor_kind", "version", "summary")
    listed = [dict(zip(columns, row, strict=True)) for row in rows]
    text = f"{table(columns, rows)}\n\n`advise` and `live` use {advisor}."
    show({"engines": listed, "advisor": advisor, "problems": problems}, text, as_json=as_json)
    for problem in problems:
        note(f"warning: {problem}")
