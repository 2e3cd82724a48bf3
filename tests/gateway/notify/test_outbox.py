from datetime import UTC, datetime, timedelta

from extruder_gateway.config.plant_units import Units
from extruder_gateway.core.alarms import kind_and_subject, priority_of
from extruder_gateway.notify.message import compose
from extruder_gateway.notify.outbox import Notice, Outbox

START = datetime(2027, 1, 5, 2, tzinfo=UTC)
P3, P4, HIGH = "TransducerFailed:p3", "TransducerFailed:p4", "HighPressure:head"


class Night:
    def __init__(self):
        self.outbox, self.now_s = Outbox((), 0), 0
        self.is_up, self.shelved, self.lines = True, set(), {"tube"}
        self.sent, self.attempts = [], 0

    def watch(self, *alarms):
        now = START + timedelta(seconds=self.now_s)
        notices = [
            Notice("tube", a, priority_of(kind_and_subject(a)[0]), "Why.", now) for a in alarms
        ]
        active = {notice.key: notice for notice in notices}
        self.outbox.follow(
            active, lambda e: e.alarm not in self.shelved, self.lines, now, self.now_s
        )

    def run(self, seconds, *alarms):
        """Returns the subjects sent meanwhile."""
        before = len(self.sent)
        for _ in range(seconds):
            self.now_s += 1
            self.watch(*alarms)
            if news := self.outbox.due(self.now_s):
                self.attempts += 1
                if self.is_up:
                    self.sent.append(compose(news, self.outbox.notices.values(), Units()))
                    self.outbox.delivered(news, self.now_s)
                else:
                    self.outbox.failed(self.now_s)
        return [message.subject for message in self.sent[before:]]


def test_a_burst_gets_one_message_and_its_end_another():
    night = Night()
    assert night.run(8, P3) == []
    assert night.run(3600, P3, P4) == ["tube: Transducer failed: p3, and 1 more"]
    assert night.run(200, P4) == []
    assert night.run(3600) == ["Ended: tube: Transducer failed: p3, and 1 more"]
    assert night.outbox.notices == {}


def test_an_overpressure_goes_out_in_seconds_and_leads_the_subject():
    night = Night()
    night.run(2, P3)
    assert night.run(4, P3, HIGH) == ["tube: High pressure: head, and 1 more"]


def test_a_burst_that_keeps_growing_is_still_sent():
    night, alarms = Night(), [f"TransducerFailed:p{n}" for n in range(40)]
    assert any(night.run(1, *alarms[: n + 1]) for n in range(31))
    assert "- and 11 more" in night.sent[0].body


def test_the_end_of_part_of_a_burst_says_what_still_stands():
    night = Night()
    night.run(60, P3, HIGH)
    assert night.run(700, P3) == ["Ended: tube: High pressure: head (1 still active)"]
    assert "Still active:\n- tube: Transducer failed: p3" in night.sent[-1].body


def test_an_alarm_that_flickers_is_one_alarm():
    night = Night()
    for _ in range(100):
        night.run(15, P3)
        night.run(15)
    night.run(60)
    assert len(night.sent) == 2
    assert "100 times" in night.sent[1].body


def test_a_flood_is_spaced_but_holds_no_overpressure_back_for_over_a_minute():
    night = Night()
    for _ in range(4 * 36):
        night.run(50, P3)
        night.run(50)
    assert len(night.sent) <= 4 * 11
    for _ in range(10):
        night.run(50, P3)
        night.run(50)
    assert any("High pressure" in subject for subject in night.run(61, HIGH))


def test_all_that_happened_in_a_long_outage_comes_in_one_message():
    night = Night()
    night.is_up = False
    for _ in range(30):
        night.run(300, HIGH, P3)
        night.run(700, P3)
    assert (len(night.outbox.notices), night.attempts < 300) == (2, True)
    night.is_up = True
    assert night.run(121, P3) == ["Came and went: tube: High pressure: head, and 1 more"]
    assert "30 times" in night.sent[0].body
    assert night.run(3600, P3) == []


def test_an_alarm_that_returns_while_its_end_is_being_sent_is_told_again():
    night = Night()
    night.run(20, HIGH)
    night.run(29)
    news = night.outbox.due(night.now_s + 5)
    night.watch(HIGH)
    night.outbox.delivered(news, night.now_s)
    assert night.run(5, HIGH) == ["tube: High pressure: head"]


def test_a_shelf_keeps_an_alarm_quiet_but_is_not_its_end():
    night = Night()
    night.run(20, P3)
    night.shelved = {P3, P4}
    assert night.run(3600, P3, P4) == []
    night.shelved = set()
    assert night.run(20, P3, P4) == ["tube: Transducer failed: p4"]


def test_an_overpressure_on_a_line_that_left_the_config_is_not_said_to_have_ended():
    night = Night()
    night.run(20, HIGH)
    night.lines = set()
    assert night.run(60) == ["No longer watched: tube: High pressure: head"]
