"""What a recording holds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    """`dataclasses.asdict` gives plain JSON data, and `str` gives it in words."""

    id: str
    folder: str
    provenance: str | None = None
    """None while there is no frame."""
    frames: int = 0
    combats: int = 0
    snapshots: int = 0
    known_steps: int = 0
    unknown_steps: int = 0
    """Steps from one frame to the next whose moves could not be inferred."""
    damaged_lines: tuple[int, ...] = ()
    """The lines of frames.jsonl that hold no frame, or no usable state."""
    distinct_from: tuple[str, ...] = ()
    overlaps: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.snapshots:
            return (
                f"{self.folder}: no frame shows a combat under way, so there is no corpus yet. "
                f"Frames: {self.frames:,}. Record again under this id, and play a fight."
            )
        lines = [
            f"{self.folder} ({self.provenance}). Frames: {self.frames:,}. Combats: {self.combats:,}. "
            f"Snapshots: {self.snapshots:,}.",
            f"Steps: {self.known_steps:,} with known moves, {self.unknown_steps:,} with unknown moves.",
        ]
        if self.damaged_lines:
            lines.append(f"Lines that could not be used, and count as gaps: {len(self.damaged_lines):,}.")
        if self.distinct_from:
            lines.append(f"Distinct by content from: {', '.join(self.distinct_from)}.")
        if self.overlaps:
            lines.append(f"NOT distinct from: {', '.join(self.overlaps)}.")
        if self.provenance != "live":
            lines.append("This recording is a stand-in, so it says nothing about the real game.")
        return "\n".join(lines)
