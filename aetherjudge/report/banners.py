"""The banners that keep diagnostics and verdicts apart. Their capitals are fixed wording."""

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.report.markup import PARTS, Html

DIAGNOSTICS = PARTS.banner(
    "diagnostics",
    "HYPOTHESIS-GENERATING METRICS",
    "(NOT a promotion gate). These figures say where to look. No verdict is drawn from them.",
)
AUDIT = PARTS.banner("diagnostics", "HYPOTHESIS-GENERATING ONLY", "An audit says where to look.")
FIDELITY = PARTS.banner("gate", "FIDELITY CHECK", "The verdict rests on the cross-check alone.")
RECORDING = PARTS.banner("gate", "RECORDING CHECK", "The verdict rests on these gates alone.")
GATE = PARTS.banner("gate", "PROMOTION-GATE", "The verdict rests on these paired results alone.")
GATES = PARTS.banner("gate", "GATES", "The verdict rests on these gates alone.")
COMPARISON = PARTS.banner("gate", "GATES", "The verdict rests on these paired results alone.")
DISPOSITION = PARTS.banner(
    "gate", "PROMOTION-GATE", "The verdict rests on the earlier slice's, and on these gates."
)
CALIBRATION = PARTS.banner(
    "gate", "CALIBRATION CHECK", "The verdict is on the judge, and promotes no engine."
)
LABELS = PARTS.banner("gate", "LABEL CHECK", "No student may learn from labels that fail it.")
STUDENTS = PARTS.banner("gate", "GO OR NO-GO", "The tag rests on these gates alone, and promotes nothing.")

NAMED = {"diagnostics": DIAGNOSTICS, "audit": AUDIT, "gate": GATE, "fidelity": FIDELITY}


def banner(name: str) -> Html:
    """The banner that tells a notebook's reader what the cells below it may be used for.

    Args:
        name: `diagnostics`, `audit`, `gate` or `fidelity`.
    """
    if name not in NAMED:
        raise InputError(unknown("banner", name, NAMED))
    return NAMED[name]
