import pytest

from extruder_gateway.core.health import RULES, Diagnosis, Evidence, Fault, Trust, works
from extruder_gateway.core.values import Health
from tests.gateway.core.lines import BAD, Line

DEAD, DRIFTS = Evidence(Fault.COLLAPSED, "Dead."), Evidence(Fault.AT_ODDS, "Drifts.")
LIVES = works(Fault.COLLAPSED)


class Sensor:
    def __init__(self):
        self.diagnosis, self.now_s = Diagnosis(), 1000.0

    def run(self, seconds, *evidence):
        for _ in range(seconds):
            self.now_s += 1
            self.diagnosis.weigh(evidence, self.now_s, 1.0)
        return self

    @property
    def health(self):
        return self.diagnosis.verdict()[0]


def test_every_fault_has_a_row():
    assert RULES.keys() == set(Fault)


@pytest.mark.parametrize("fault", Fault)
def test_evidence_gives_the_health_of_its_row_at_once(fault):
    diagnosis = Sensor().run(1, Evidence(fault, "Why.")).diagnosis
    assert diagnosis.verdict() == (RULES[fault].health, "Why.")
    assert diagnosis.trust() is RULES[fault].trust


def test_nothing_rests_on_a_failed_sensor():
    failures = [rule for rule in RULES.values() if rule.health is Health.Failure]
    assert {rule.trust for rule in failures} <= {Trust.NONE, Trust.WITHHELD}


def test_a_sensor_returns_after_a_minute_in_which_it_is_seen_to_work():
    sensor = Sensor().run(1, DEAD).run(59, LIVES)
    assert sensor.health is Health.Failure
    assert "Seems to work again" in sensor.diagnosis.verdict()[1]
    assert sensor.run(2, LIVES).diagnosis.verdict() == (Health.Normal, "")


def test_a_relapse_starts_the_probation_again():
    assert Sensor().run(1, DEAD).run(50, LIVES).run(1, DEAD).run(50, LIVES).health is Health.Failure


@pytest.mark.parametrize("evidence", [(), (works(Fault.FROZEN),)])
def test_neither_silence_nor_word_of_another_fault_clears_one(evidence):
    assert Sensor().run(1, DEAD).run(600, *evidence).health is Health.Failure


def test_the_worst_fault_speaks_and_its_end_leaves_the_other():
    sensor = Sensor().run(1, DRIFTS, DEAD)
    assert sensor.diagnosis.verdict() == (Health.Failure, "Dead.")
    assert sensor.run(61, LIVES).diagnosis.verdict() == (Health.OffSpec, "Drifts.")


def test_zeroing_cures_a_drift_and_no_failure():
    diagnosis = Sensor().run(1, DRIFTS, DEAD).diagnosis
    diagnosis.zeroed()
    assert set(diagnosis.found) == {Fault.COLLAPSED}


def test_a_sensor_that_keeps_failing_stays_in_doubt():
    sensor, healths = Sensor(), []
    for _ in range(3):
        healths.append(sensor.run(10, DEAD).run(600, LIVES).health)
    assert healths == [Health.Normal, Health.Normal, Health.OffSpec]
    assert sensor.run(3600).health is Health.OffSpec
    assert sensor.run(8 * 3600).health is Health.Normal


def test_a_fault_a_day_is_not_erratic():
    sensor = Sensor()
    for _ in range(5):
        assert sensor.run(10, DEAD).run(61, LIVES).health is Health.Normal
        sensor.now_s += 86_400


@pytest.mark.parametrize("fault", [BAD, 0.0], ids=["lost", "dead"])
def test_a_transducer_that_keeps_failing_becomes_one_alarm(fault):
    line, raised = Line(), set()
    for _ in range(3):
        line.run(15, p2=fault).run(100)
    for reading in ([fault] * 15 + [float] * 100) * 4:
        raised |= {(alarm.name, alarm.raised_s) for alarm in line.run(p2=reading).result.alarms}
    assert len(raised) == 1
    assert line["p2.Health"] == Health.OffSpec
