import re

import pytest

from extruder_gateway.config.line import INPUT_QUANTITIES
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.product.settings import DIMENSION_WORDS
from extruder_gateway.core.values import Health
from extruder_gateway.core.wording import ALARM_TITLES, HEALTH_WORDS, alarm_title


@pytest.mark.parametrize("kind", AlarmKind)
def test_every_kind_of_alarm_has_plain_words(kind):
    assert kind in ALARM_TITLES
    assert not re.search(r"[a-z][A-Z]|_", alarm_title(kind))


@pytest.mark.parametrize("subject", [*DIMENSION_WORDS, *INPUT_QUANTITIES])
def test_every_signal_that_we_name_has_plain_words(subject):
    assert not re.search(r"[a-z][A-Z]|_", alarm_title(f"InputFailed:{subject}"))


def test_every_health_has_plain_words():
    assert HEALTH_WORDS.keys() == set(Health)


def test_our_names_become_words_and_the_plants_stay_as_written():
    assert alarm_title("InputFailed:screw_speed") == "Signal failed: screw speed"
    assert alarm_title("HighPressure:zone_1") == "High pressure: zone_1"
