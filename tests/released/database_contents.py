"""What a release's databases held, in plain values. Once it is out, its folder never changes."""

from datetime import timedelta
from pathlib import Path

from pydantic_core import to_jsonable_python

FOLDER = Path(__file__).with_name("databases")
FILES = "history.db", "records.db"


async def contents(store):
    rows = await store.rows_after(0, 1000)
    first, last = rows[0], rows[-1]
    best = await store.series("tube", "p3.Best", first.time, last.time, limit=1000)
    # Long enough to be drawn from each minute's extremes.
    day = timedelta(days=1)
    trend = await store.trend("tube", ["head.Best"], first.time - day, last.time + day, buckets=3)
    return to_jsonable_python(
        {
            "cycles": len(rows),
            "p3.Best": [point.value for point in best],
            "trend": trend,
            "last": {
                "time": last.time,
                "simulated": last.simulated,
                "readings": last.readings,
                "values": {o.name: v for o, v in zip(last.outputs, last.values, strict=True)},
            },
            "alarms": await store.alarms(),
            "audit": await store.audit(),
            "samples": await store.samples(),
        }
    )
