from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from kubelore.api.filters import conditions
from kubelore.cli.options import time_option
from kubelore.entities import NewEntity
from kubelore.errors import InvalidInput

DAY = datetime(2026, 1, 5, tzinfo=UTC)
AFTERNOON = DAY.replace(hour=14, minute=30)
READERS = {
    "field": lambda given: NewEntity.parse({"type": "fact", "content": "x", "created_at": given}).created_at,
    "filter": lambda given: conditions({"created_at": {"gt": given}})[0].values[0],
    "option": lambda given: time_option(given, "--since"),
}
pytestmark = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


def test_every_spelling_of_a_time_means_the_same_everywhere(read):
    spellings = {
        DAY: ["2026-01-05", " 2026-01-05\n", "20260105", "2026-W02-1", "2026w021", "2026-01-05T00", date(2026, 1, 5)],
        AFTERNOON: [
            *("2026-01-05T14:30:00Z", "2026-01-05t14:30z", "2026-01-05 14:30", "2026-01-05_14:30", "2026-01-05/14:30"),
            *("20260105T1430Z", "2026-01-05T15:30+01", "2026-01-05 15:30:00 +0100", "2026-01-05T13:30\u221201:00"),
            *("1767623400", "1767623400000", 1767623400, 1767623400.0),
            AFTERNOON.astimezone(timezone(timedelta(hours=-5))),
        ],
        AFTERNOON.replace(microsecond=500_000): ["2026-01-05T14:30:00,5", "2026-01-05T14:30:00.500000001Z"],
        # Its digits also spell a day in 1701.
        datetime(2023, 11, 26, 15, 6, 40, 123_000, UTC): ["1701011200123"],
    }
    for time, given in spellings.items():
        assert [(each, read(each).isoformat()) for each in given] == [(each, time.isoformat()) for each in given]


def test_what_could_be_misread_is_refused_with_the_cause(read):
    causes = {
        "a date or a count": [20260105, "202601051430", "20260105143000"],
        "ISO 8601": ["03/04/2026", "2026-01-05+01:00", "2026-01-05 14.30", "2026-01-05/06", "2026", "", 0],
        "no such time": ["2026-02-30", "2026-01-05T25:00", "9" * 30, {"year": 2026}],
        "out of range": ["0001-01-01T00:00+01:00"],
    }
    for cause, given in causes.items():
        for each in given:
            with pytest.raises((InvalidInput, ValueError), match=cause):
                read(each)
