from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from hipship.retry_after import parse_retry_after

TOMORROW = datetime.now(UTC) + timedelta(days=1)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("0", 0),
        ("9" * 5000, 3600),
        (format_datetime(TOMORROW, usegmt=True), 3600),
        (f"{TOMORROW:%A, %d-%b-%y %H:%M:%S} GMT", 3600),
        (TOMORROW.ctime(), 3600),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 0),
        *((other, None) for other in ("", "soon", "-1", "1.5", "nan", "\N{ARABIC-INDIC DIGIT SEVEN}")),
    ],
    ids=range(13),
)
def test_it_is_whole_seconds_or_a_date_in_any_of_the_three_forms(header, seconds):
    assert parse_retry_after(header, 3600) == seconds
