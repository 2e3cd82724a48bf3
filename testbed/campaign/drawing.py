"""Draws a shift from a seed."""

from random import Random

from extruder_gateway.core import actions
from extruder_sim.profiles import PROFILES
from testbed.campaign.plants import PLANTS_PER_BLOCK, SEEDS_PER_BLOCK, draw_plant, log_uniform
from testbed.campaign.shifts import Gap, Shift, Story, TimedAction

WEAR_RAMP_S = 3600
_STORY_SHARES = {
    Story.HEALTHY: 0.30,
    Story.ONE_FAILED: 0.12,
    Story.UNTRAINED_HEAD: 0.09,
    Story.DEAD_P4: 0.05,
    Story.ANYTHING: 0.32,
    Story.HIDDEN: 0.12,
}
# With these, about a third of all shifts have a true overpressure.
_SEVERE_SHARES = {Story.HEALTHY: 0.3, Story.ANYTHING: 0.4, Story.HIDDEN: 1}
_OUTRIGHT = ("open_loop", "under_range", "bad_status")
_INPUT_FAULTS = (
    *_OUTRIGHT,
    *("over_range", "zero", "frozen", "spikes", "scaled", "offset", "gain_drift", "zero_drift"),
)
_PRESSURE_FAULTS = (
    *_INPUT_FAULTS,
    *("uint16_wrap", "shunt_left_on", "ruptured_diaphragm"),
    *("dead_bridge", "fill_loss", "plugged_port"),
)
_HIDING_FAULTS = (
    *("dead_bridge", "ruptured_diaphragm", "frozen", "gain_drift", "scaled", "zero_drift"),
    *("fill_loss", "plugged_port") * 2,
)
_CURED_BY_REZERO = ("zero_drift", "offset", "shunt_left_on")


def draw(seed: int) -> Shift:
    return _Draft(seed).shift()


class _Draft:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random = Random(f"shift {seed}")
        self.story = story = random.choices(list(_STORY_SHARES), list(_STORY_SHARES.values()))[0]
        plants = [draw_plant(seed // SEEDS_PER_BLOCK, index) for index in range(PLANTS_PER_BLOCK)]
        if story in (Story.ONE_FAILED, Story.DEAD_P4):
            plants = [plant for plant in plants if "p4" in plant.pressures]
        self.plant = random.choice(plants)
        self.duration_s = random.randint(1800, 3000)
        self.start = self.plant.set_points(1, 0)
        self.changes, self.events, self.faults, self.actions = [], [], [], []
        # Starts, stops and climbs, around which trouble is made more likely.
        self.turning_points_s = []

    def shift(self) -> Shift:
        random, story = self.random, self.story
        self.draw_start()
        if story is Story.DEAD_P4:
            clog_s = self.fail_outright("p4") + random.randint(30, 200)
            self.draw_set_points(until_s=clog_s)
            ramp_s = random.randint(200, self.duration_s - clog_s - 100)
            self.event("screen_clog", clog_s, size=log_uniform(random, 6, 15), ramp_s=ramp_s)
        else:
            calm_s = self.fail_outright("head") if story is Story.UNTRAINED_HEAD else 0
            self.draw_set_points(until_s=self.duration_s)
            self.draw_stop_or_crawl(after_s=calm_s)
            for _ in range(random.choice((0, 0, 1, 1, 2))):
                self.draw_mild_upset()
            if self.chance(_SEVERE_SHARES.get(story, 0)):
                upset_s = self.draw_severe_upset()
                if story is Story.HIDDEN:
                    self.draw_hiding_fault(before_s=upset_s)
        if story is Story.ONE_FAILED:
            self.draw_fault(random.choice(self.plant.pressures))
        elif story is Story.ANYTHING:
            for _ in range(random.choices((0, 1, 2), (1, 11, 8))[0]):
                self.draw_fault(self.any_signal())
            if not self.faults or self.chance(0.08):
                self.take_out_of_service(random.choice(self.plant.pressures), self.moment())
        if self.chance(0.25):
            self.draw_mistake()
        return self.finished()

    def finished(self) -> Shift:
        random, signals = self.random, self.plant.signals
        entries = {"changes": self.changes, "events": self.events, "faults": self.faults}
        scenario = self.plant.scenario(
            seed=self.seed,
            duration_s=self.duration_s,
            start=self.start,
            **{
                key: sorted(
                    (e for e in each if e["at_s"] < self.duration_s), key=lambda e: e["at_s"]
                )
                for key, each in entries.items()
            },
        )
        lost_samples = [
            (Gap(self.moment(), 1), signals if self.chance(0.3) else (self.any_signal(),))
            for _ in range(random.choice((0, 0, 1, 2, 4)))
        ]
        return Shift(
            self.seed,
            self.story,
            self.plant,
            trained=self.story is not Story.UNTRAINED_HEAD and self.chance(0.7),
            scenario=scenario,
            lost_samples=lost_samples,
            outages=self.gaps(2, 180),
            restarts=self.gaps(3, 800),
            actions=sorted(self.actions, key=lambda action: action.at_s),
            acknowledge_every_s=random.randint(10, 240) if self.chance(0.6) else None,
        )

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def between(self, low: float, high: float) -> float:
        return round(self.random.uniform(low, high), 3)

    def moment(self) -> int:
        if self.turning_points_s and self.chance(0.45):
            near_s = self.random.choice(self.turning_points_s) + self.random.randint(-30, 45)
            return min(max(near_s, 0), self.duration_s - 1)
        return self.random.randrange(self.duration_s - 120)

    def gaps(self, shortest_s: int, longest_s: int) -> list[Gap]:
        count = self.random.choices((0, 1, 2), (15, 4, 1))[0]
        lengths_s = [round(log_uniform(self.random, shortest_s, longest_s)) for _ in range(count)]
        return sorted(Gap(max(self.moment(), 1), length_s) for length_s in lengths_s)

    def any_signal(self) -> str:
        if self.chance(0.25):
            return self.random.choice((*self.plant.inputs, "screw_speed", "motor_current"))
        return self.random.choice((*self.plant.pressures, *self.plant.limits_bar, "head"))

    def change(self, at_s: int, speed: float | None = None, turns: float | None = None) -> None:
        if set_points := self.plant.set_points(speed, turns):
            self.changes.append({"at_s": at_s, **set_points})

    def event(self, kind: str, at_s: int, **keys) -> None:
        self.events.append({"kind": kind, "at_s": at_s, **keys})
        self.turning_points_s += [at_s, at_s + round(0.8 * keys.get("ramp_s", 0))]

    def record(self, at_s: int, action: actions.Action) -> None:
        """People record most of what they do, and a little late."""
        if self.chance(0.7):
            self.actions.append(TimedAction(at_s + self.random.randint(0, 60), action))

    def draw_start(self) -> None:
        if self.chance(0.3):
            self.start = self.plant.set_points(0, 0) | {"standstill": True}
            at_s = self.random.choice((0, self.random.randint(10, 120)))
            self.change(at_s, speed=1)
            self.turning_points_s.append(at_s)
            if self.chance(0.5):
                self.chill(0, self.between(5, 25))

    def chill(self, at_s: int, kelvin: float) -> None:
        self.event("cold_start", at_s, size=kelvin, duration_s=self.random.randint(600, 1500))

    def draw_set_points(self, until_s: int) -> None:
        for _ in range(self.random.choice((0, 1, 1, 2, 3))):
            self.change(self.random.randrange(150, until_s), speed=self.between(0.55, 1.35))
        if self.chance(0.3):
            self.change(self.random.randrange(150, until_s), turns=self.between(-0.17, 0.17))

    def draw_stop_or_crawl(self, after_s: int) -> None:
        if not self.chance(0.5):
            return
        random = self.random
        at_s = random.randrange(max(after_s, 150), self.duration_s - 300)
        end_s = at_s + random.randint(60, 500)
        self.changes = [
            change
            for change in self.changes
            if "screw_speed" not in change or not at_s <= change["at_s"] <= end_s
        ]
        crawls = self.chance(0.35)
        self.change(at_s, speed=self.between(0.03, 0.15) if crawls else 0)
        self.change(end_s, speed=self.between(0.8, 1.15))
        self.turning_points_s += [at_s, (at_s + end_s) // 2, end_s]
        if crawls:
            return
        if self.chance(0.2):
            self.event("blocked_die", end_s - 10, size=self.between(1.05, 1.35), ramp_s=0)
            self.record(end_s - 10, actions.DieChanged())
        elif self.chance(0.2):
            self.chill(at_s + 30, self.between(5, 15))

    def draw_mild_upset(self) -> None:
        random, at_s = self.random, self.random.randrange(60, self.duration_s - 200)
        kinds = ("screen_clog", "blocked_die", "starvation", "hopper_bridge", "material_change")
        match kind := random.choice((*kinds, "screw_wear", "screen_change", "screen_clog")):
            case "screen_clog":
                self.clog(at_s, self.between(1.3, 2.2), random.randint(200, 1500))
            case "blocked_die":
                self.event(kind, at_s, size=self.between(1.05, 1.3), ramp_s=random.randint(5, 400))
            case "starvation":
                lasting_s = random.randint(60, 600)
                self.event(kind, at_s, size=self.between(0.08, 0.35), duration_s=lasting_s)
            case "hopper_bridge":
                lasting_s = random.randint(20, 120)
                self.event(kind, at_s, size=self.between(0.7, 1), duration_s=lasting_s)
            case "material_change":
                others = PROFILES[self.plant.usual.profile].materials[1:]
                self.event(kind, at_s, material=random.choice(others))
                self.record(at_s, actions.MaterialChanged())
            case "screw_wear":
                self.event(kind, at_s, size=self.between(1.5, 4), ramp_s=WEAR_RAMP_S)
            case "screen_change":
                self.change_screen(at_s)

    def draw_severe_upset(self) -> int:
        random = self.random
        at_s = min(self.moment(), self.duration_s - 400)
        longest_s = self.duration_s - at_s - 100
        if self.chance(0.5):
            self.clog(at_s, log_uniform(random, 4, 25), round(log_uniform(random, 60, longest_s)))
        else:
            ramp_s = round(log_uniform(random, 3, min(longest_s, 900)))
            cleared = {"duration_s": ramp_s + random.randint(60, 600)} if self.chance(0.3) else {}
            self.event(
                "blocked_die", at_s, size=log_uniform(random, 2, 12), ramp_s=ramp_s, **cleared
            )
        return at_s

    def clog(self, at_s: int, size: float, ramp_s: int) -> None:
        self.event("screen_clog", at_s, size=size, ramp_s=ramp_s)
        if self.chance(0.4):
            self.change_screen(at_s + ramp_s + self.random.randint(30, 400))

    def change_screen(self, at_s: int) -> None:
        lasting_s = self.random.randint(6, 14)
        self.event("screen_change", at_s, size=self.between(0.3, 0.9), duration_s=lasting_s)
        self.record(at_s, actions.ScreenChanged())

    def fail_outright(self, pressure: str) -> int:
        at_s = self.random.randint(780, 1200)
        self.faults.append(
            {"kind": self.random.choice(_OUTRIGHT), "signal": pressure, "at_s": at_s}
        )
        return at_s

    def draw_fault(self, signal: str) -> None:
        random, is_pressure = self.random, signal in self.plant.pressures
        kind = random.choice(_PRESSURE_FAULTS if is_pressure else _INPUT_FAULTS)
        at_s = 0 if self.chance(0.1) else self.moment()
        fault = self.fault(kind, signal, at_s, sign=random.choice((-1, 1)))
        if self.chance(0.25):
            fault["duration_s"] = round(log_uniform(random, 10, 900))
            if is_pressure:
                rezeroed = kind in _CURED_BY_REZERO
                cure = actions.TransducerRezeroed if rezeroed else actions.TransducerReplaced
                self.record(at_s + fault["duration_s"], cure(signal))
        elif is_pressure and self.chance(0.12):
            self.take_out_of_service(signal, at_s + random.randint(20, 400), mistaken=False)

    def draw_hiding_fault(self, before_s: int) -> None:
        random = self.random
        pressure = random.choice((*self.plant.limits_bar, "head"))
        earlier_s = [max(at_s, 0) for at_s in self.turning_points_s if at_s <= before_s]
        at_s = random.choice(
            (0, random.choice(earlier_s), *random.choices(range(before_s + 1), k=3))
        )
        self.fault(random.choice(_HIDING_FAULTS), pressure, at_s, sign=-1)
        if self.chance(0.25):
            self.draw_fault(self.any_signal())

    def fault(self, kind: str, signal: str, at_s: int, sign: int) -> dict:
        size = self.fault_size(kind, signal, sign)
        self.faults.append({"kind": kind, "signal": signal, "at_s": at_s, **size})
        return self.faults[-1]

    def fault_size(self, kind: str, signal: str, sign: int) -> dict:
        ramp_s = self.random.randint(200, 1800)
        match kind:
            case "gain_drift":
                return {"size": sign * self.between(0.08, 0.25), "ramp_s": ramp_s}
            case "zero_drift":
                return {"size": sign * self.between(0.01, 0.04), "ramp_s": ramp_s}
            case "fill_loss":
                return {"size": self.between(0.1, 0.35), "ramp_s": ramp_s // 2}
            case "scaled":
                return {"size": sign * self.between(0.1, 0.3)}
            case "offset":
                return {
                    "size": round(sign * self.between(0.01, 0.04) * self.plant.spans[signal], 2)
                }
            case "spikes":
                return {"size": self.between(0.005, 0.05)}
        return {}

    def take_out_of_service(self, pressure: str, at_s: int, *, mistaken: bool = True) -> None:
        self.actions.append(
            TimedAction(at_s, actions.TransducerServiceSet(pressure, False), mistaken)
        )
        if self.chance(0.5):
            back = actions.TransducerServiceSet(pressure, True)
            self.actions.append(
                TimedAction(at_s + self.random.randint(30, 600), back, not mistaken)
            )

    def draw_mistake(self) -> None:
        """Somebody records what never happened."""
        faulty = [f["signal"] for f in self.faults if f["signal"] in self.plant.pressures]
        pressure = self.random.choice(faulty or self.plant.pressures)
        claims = (
            actions.ScreenChanged(),
            actions.DieChanged(),
            actions.MaterialChanged(),
            actions.TransducerRezeroed(pressure),
            actions.TransducerReplaced(pressure),
        )
        self.actions.append(TimedAction(self.moment(), self.random.choice(claims), mistaken=True))
