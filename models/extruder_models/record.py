"""What every model file has in common."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrainedRange(Record):
    unit: str
    low: float
    high: float


class DataSource(Record):
    file: str
    """Its name, without the folder."""
    sha256: str
    rows: int


class Provenance(Record):
    trained_at: datetime
    simulated: bool
    sources: list[DataSource]
