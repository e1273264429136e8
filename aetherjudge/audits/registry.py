"""Audits by name. Entries name their functions as text, so that listing them imports no kernel.

An audit is `function(game, corpus, **settings)` and returns a frame; its annotations type the settings.
A setting named `engine`, with one named `parameters`, is the engine under audit; `baseline` and `oracle`
name other engines. A slice fingerprints them all.
"""

import functools
import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from aetherjudge.audits.finding import Finding
from aetherjudge.corpus.model import Corpus
from aetherjudge.errors import InputError, invalid, unknown
from aetherjudge.games.protocol import AnyGame

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class AuditEntry:
    title: str
    function: str
    """`module:function`."""
    finding: str
    """`module:function`, from the frame to a `Finding`."""


AUDITS: dict[str, AuditEntry] = {
    "regret": AuditEntry(
        "Regret lab", "aetherjudge.audits.regret:regret_lab", "aetherjudge.audits.regret:finding"
    ),
    "oracle": AuditEntry(
        "Oracle mining", "aetherjudge.audits.oracle:oracle_mining", "aetherjudge.audits.oracle:finding"
    ),
    "mechanics": AuditEntry(
        "Regret and wins by mechanic",
        "aetherjudge.audits.mechanics:by_mechanic",
        "aetherjudge.audits.mechanics:finding",
    ),
    "features": AuditEntry(
        "Single-state features",
        "aetherjudge.audits.features:win_features",
        "aetherjudge.audits.features:finding",
    ),
    "tail": AuditEntry(
        "Rollout tail", "aetherjudge.audits.tail:rollout_tail", "aetherjudge.audits.tail:finding"
    ),
    "stability": AuditEntry(
        "Score stability",
        "aetherjudge.audits.stability:score_stability",
        "aetherjudge.audits.stability:finding",
    ),
    "simulator-forecast": AuditEntry(
        "Simulator forecast",
        "aetherjudge.audits.simulator_forecast:simulator_forecast",
        "aetherjudge.audits.simulator_forecast:finding",
    ),
    "forecast-drift": AuditEntry(
        "Forecast drift",
        "aetherjudge.audits.forecast_drift:forecast_drift",
        "aetherjudge.audits.forecast_drift:finding",
    ),
    "depth-disagreement": AuditEntry(
        "Depth disagreement",
        "aetherjudge.audits.depth_disagreement:depth_disagreement",
        "aetherjudge.audits.depth_disagreement:finding",
    ),
    "drift-attribution": AuditEntry(
        "Disagreement due to drift",
        "aetherjudge.audits.perfect_forecast:drift_attribution",
        "aetherjudge.audits.perfect_forecast:attribution_finding",
    ),
    "foresight": AuditEntry(
        "Defeats with a perfect forecast",
        "aetherjudge.audits.perfect_forecast:foresight",
        "aetherjudge.audits.perfect_forecast:foresight_finding",
    ),
    "headroom": AuditEntry(
        "Headroom", "aetherjudge.audits.headroom:headroom", "aetherjudge.audits.headroom:finding"
    ),
    "damage-debt": AuditEntry(
        "Damage debt",
        "aetherjudge.audits.damage_debt:damage_debt",
        "aetherjudge.audits.damage_debt:finding",
    ),
    "outcome-telemetry": AuditEntry(
        "Outcome telemetry",
        "aetherjudge.audits.outcome_telemetry:outcome_telemetry",
        "aetherjudge.audits.outcome_telemetry:finding",
    ),
}


def audit_entry(name: str) -> AuditEntry:
    if name not in AUDITS:
        raise InputError(unknown("audit", name, AUDITS))
    return AUDITS[name]


def audit_settings(name: str, settings: Mapping[str, Any]) -> BaseModel:
    """Checked, and with every default."""
    try:
        return _settings_model(audit_entry(name).function).model_validate(settings)
    except ValidationError as error:
        raise invalid(f"audit {name}", error) from error


def run_audit(name: str, game: AnyGame, corpus: Corpus, /, **settings: Any) -> "pl.DataFrame":
    checked = dict(audit_settings(name, settings))
    refuse_held_out(corpus)
    frame: pl.DataFrame = pkgutil.resolve_name(audit_entry(name).function)(game, corpus, **checked)
    return frame


def audit_finding(name: str, frame: "pl.DataFrame") -> Finding:
    if frame.is_empty():
        return Finding("MAP", ("The corpus gave this audit nothing to look at.",))
    finding: Finding = pkgutil.resolve_name(audit_entry(name).finding)(frame)
    return finding


def refuse_held_out(corpus: Corpus) -> None:
    if corpus.manifest.held_out:
        raise InputError(f"corpus {corpus.id} is held out, and an audit would spend it; name another")


@functools.cache
def _settings_model(function: str) -> type[BaseModel]:
    signature = inspect.signature(pkgutil.resolve_name(function), eval_str=True)
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in list(signature.parameters.values())[2:]
    }
    config = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
    return create_model("Settings", __config__=config, **fields)
