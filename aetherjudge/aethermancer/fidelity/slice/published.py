"""Someone else's figures from before and after the same fix. They are shown, and never judged."""

from pydantic import BaseModel


class PublishedStage(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    raw: tuple[int, int, int] | None = None
    """Wins, losses and ties."""
    strict: tuple[int, int, int] | None = None
    defeats_delta: int | None = None
    cost_ratio: float | None = None


class Published(BaseModel, frozen=True, extra="forbid"):
    before: PublishedStage = PublishedStage()
    after: PublishedStage = PublishedStage()
    note: str = ""
