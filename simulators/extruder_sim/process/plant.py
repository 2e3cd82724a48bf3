"""The line's true state, second by second."""

import math
from dataclasses import replace
from random import Random

from extruder_sim.dynamics import STEP_S, Drive, approach
from extruder_sim.process.feed import Feed
from extruder_sim.process.melt import REVOLUTIONS_TO_DIE, REVOLUTIONS_TO_SCREW, MaterialStream, Melt
from extruder_sim.process.pumping import mandrel_slit, operating_point, resistance, wall_stress_pa
from extruder_sim.process.tube import Tube
from extruder_sim.process.upsets import Conditions
from extruder_sim.profiles import Extruder, Profile
from extruder_sim.scenario import PlantFactors, SetPoints, Start
from extruder_sim.signals import FEEDER

_PA_PER_BAR = 1e5
_RESPONSE_S = 1.5
_BLEED_S = 20
_CHILL_S = 15
_STEEL_S = 420
# How far the barrel's inner wall follows the melt away from its set point.
_STEEL_FOLLOWS = 0.15
_BARREL_CYCLE_K = 0.4
_BARREL_CYCLE_S = 420
# The rest of the shaft power melts pellets.
_POWER_INTO_MELT = 1 / 3
# Polypropylene at 225 °C and 60/s, for which the barrel pressures are stated.
_USUAL_VISCOSITY_PA_S = 410
# Viscous heating feeds back weakly, so a few passes find the steady state.
_SETTLING_PASSES = 30


def _scaled(extruder: Extruder, factors: PlantFactors) -> Extruder:
    return replace(
        extruder,
        channel_depth_mm=extruder.channel_depth_mm * factors.channel_depth,
        feed_pressure_per_stress=extruder.feed_pressure_per_stress * factors.feed_pressure,
        shear_torque_nm_kpa=extruder.shear_torque_nm_kpa * factors.torque,
        friction_torque_nm=extruder.friction_torque_nm * factors.torque,
        idle_current_a=extruder.idle_current_a * factors.idle_current,
    )


class Plant:
    def __init__(
        self, profile: Profile, factors: PlantFactors, start: Start, now: Conditions, random: Random
    ) -> None:
        self._profile = profile
        self._factors = factors
        self._extruder = _scaled(profile.extruder, factors)
        self._stream = MaterialStream(
            start.material or profile.materials[0],
            lot_consistency=random.gauss(1, 0.03) * factors.consistency,
            flow_index_factor=factors.flow_index,
        )
        self._lot_feed = random.gauss(1, 0.007)
        self._lot_friction = random.gauss(1, 0.04)
        self._cycle_phase = random.uniform(0, math.tau)
        self._feed = Feed(factors, random)
        line = profile.tube
        self._tube = None
        if line:
            self._tube = Tube(line, start.die_mm or line.die_mm, threaded=not start.standstill)

        self._at_gauge: Tube | None = None
        self.wall_at_gauge_mm: float | None = None

        self._mandrel_turns = profile.mandrel_turns
        self._screw = Drive(0)
        self._haul_off = Drive(0)
        self.adjust(SetPoints(screw_speed=profile.screw_rpm))
        self.adjust(SetPoints(line_speed=line.line_speed_m_min if line else None))
        self.adjust(start)
        if not start.standstill:
            self._screw = Drive(self._screw.set_point)
            self._haul_off = Drive(self._haul_off.set_point)

        self._warm_melt_c = self._steel_c = self._extruder.barrel_c
        self._chill_k = now.chill_k
        self._lagged: dict[str, float] = {}
        self._feed.settle(now.feed)
        for _ in range(_SETTLING_PASSES):
            self._extrude(now, self._extruder.barrel_c, math.inf)

    @property
    def set_points(self) -> SetPoints:
        return SetPoints(
            screw_speed=self._screw.set_point,
            line_speed=self._haul_off.set_point if self._tube else None,
            mandrel_turns=self._mandrel_turns,
        )

    def add_wall_gauge(self, distance_m: float | None) -> None:
        self._at_gauge = self._tube and self._tube.seen_at(distance_m)

    def adjust(self, to: SetPoints) -> None:
        if to.screw_speed is not None:
            self._screw.set(to.screw_speed)
        if to.line_speed is not None:
            self._haul_off.set(to.line_speed)
        if to.mandrel_turns is not None:
            self._mandrel_turns = to.mandrel_turns

    def step(self, time_s: float, now: Conditions) -> dict[str, float | None]:
        rpm = self._screw.step()
        revolutions = rpm / 60 * STEP_S
        self._stream.feed(now.hopper, revolutions)
        self._feed.step(now.feed, revolutions)
        cycle_k = _BARREL_CYCLE_K * math.sin(
            self._cycle_phase + math.tau * time_s / _BARREL_CYCLE_S
        )
        at_die = self._extrude(now, self._extruder.barrel_c + cycle_k, STEP_S)

        mass_flow_kg_h = self._lagged["volumetric_flow"] * at_die.density_g_cm3 * 0.06
        true: dict[str, float | None] = {
            **self._lagged,
            "screw_speed": rpm,
            "mandrel_turns": self._mandrel_turns,
            "melt_temperature": self._warm_melt_c - self._chill_k,
            "mass_flow": mass_flow_kg_h,
            FEEDER: self._intake_kg_h,
        }
        if rpm == 0:
            true["motor_current"] = 0.0
        if self._tube:
            true["line_speed"] = speed = self._haul_off.step()
            drawn = mass_flow_kg_h, speed, at_die.solid_density_g_cm3, self._chill_k
            true |= self._tube.step(*drawn)
            if self._at_gauge:
                self.wall_at_gauge_mm = self._at_gauge.step(*drawn)["wall_thickness"]
        return true

    def _extrude(self, now: Conditions, barrel_c: float, elapsed_s: float) -> Melt:
        """Advance pressures, flow, current and heat. Returns the melt at the die."""
        extruder, rpm, tip = self._extruder, self._screw.speed, self._feed.metering
        self._chill_k = approach(self._chill_k, now.chill_k, elapsed_s / _CHILL_S)
        melt_c = self._warm_melt_c - self._chill_k
        in_screw = self._stream.melt(REVOLUTIONS_TO_SCREW, melt_c)
        at_die = self._stream.melt(REVOLUTIONS_TO_DIE, melt_c)

        screen = (
            resistance(extruder.screen, at_die)
            * self._factors.screen_resistance
            * now.screen_factor
        )
        die = self._die_resistance(at_die) * now.die_factor
        head_pa, flow_mm3_s = operating_point(
            extruder,
            in_screw,
            rpm,
            fill=tip.fill * (1 + tip.surge) * self._lot_feed,
            packing=tip.fill**4,
            clearance_factor=now.clearance_factor,
            outlet_resistance=(screen + die) * now.sealed,
            outlet_n=at_die.n,
        )
        # The hopper feels a change of feed at once, and the die some revolutions later.
        full_mm3_s = flow_mm3_s / max(tip.fill * (1 + tip.surge), 1e-9)
        self._intake_kg_h = full_mm3_s * self._feed.intake * at_die.density_g_cm3 * 0.0036
        head_bar = head_pa / _PA_PER_BAR
        torque_nm = self._torque_nm(in_screw, head_pa, now.clearance_factor)
        stiffness = in_screw.viscosity_pa_s(60) / _USUAL_VISCOSITY_PA_S
        targets = self._feed.barrel_pressures_bar(rpm, head_bar, stiffness, self._lot_friction)
        targets["head"] = head_bar
        targets["p4"] = head_bar * die / (screen + die)
        scaled_s = elapsed_s / self._factors.response_time
        self._follow(targets, scaled_s / (_RESPONSE_S if rpm else _BLEED_S))
        current_a = math.hypot(
            extruder.idle_current_a, torque_nm / extruder.torque_per_current_nm_a
        )
        through_die_mm3_s = flow_mm3_s * math.pow(now.sealed, 1 / at_die.n)
        self._follow(
            {"motor_current": current_a, "volumetric_flow": through_die_mm3_s * 0.06},
            scaled_s / _RESPONSE_S,
        )

        fresh_w_k = flow_mm3_s * in_screw.density_g_cm3 * 1e-6 * in_screw.heat_capacity_j_kg_k
        self._heat(torque_nm * math.tau * rpm / 60, fresh_w_k, barrel_c, elapsed_s)
        return at_die

    def _follow(self, targets: dict[str, float], time_constants: float) -> None:
        for name, target in targets.items():
            self._lagged[name] = approach(self._lagged.get(name, target), target, time_constants)

    def _die_resistance(self, melt: Melt) -> float:
        total = resistance(self._extruder.adapter, melt) * self._factors.adapter_resistance
        if self._mandrel_turns is not None:
            total += (
                resistance(mandrel_slit(self._mandrel_turns), melt) * self._factors.die_resistance
            )
        if self._tube:
            total += resistance(self._tube.die, melt) * self._factors.die_resistance
        return total

    def _torque_nm(self, melt: Melt, head_pa: float, clearance_factor: float) -> float:
        extruder, rpm, zone = self._extruder, self._screw.speed, self._feed.melting
        shear_nm = extruder.shear_torque_nm_kpa * wall_stress_pa(extruder, melt, rpm) / 1e3
        channel_nm = 0.65 * shear_nm
        film_nm = 0.35 * shear_nm * math.pow(clearance_factor, -0.1)
        # Pellets rub harder the faster they are packed, and on a cold barrel.
        friction_nm = extruder.friction_torque_nm * rpm / (rpm + 45) * self._lot_friction
        friction_nm *= 1 + 0.01 * self._chill_k
        displaced_mm3_per_rad = (
            extruder.channel_width_mm * extruder.channel_depth_mm * extruder.diameter_mm / 4
        )
        load = math.pow(zone.fill, 1.65) * (1 + zone.surge)
        return (channel_nm + film_nm + friction_nm) * load + head_pa * displaced_mm3_per_rad * 1e-9

    def _heat(self, shaft_w: float, fresh_w_k: float, barrel_c: float, elapsed_s: float) -> None:
        extruder = self._extruder
        wall_c = barrel_c + _STEEL_FOLLOWS * (self._warm_melt_c - barrel_c)
        self._steel_c = approach(self._steel_c, wall_c, elapsed_s / _STEEL_S)
        loss_w_k = extruder.barrel_exchange_w_k + fresh_w_k
        settled_c = (
            _POWER_INTO_MELT * shaft_w
            + extruder.barrel_exchange_w_k * (self._steel_c + barrel_c - extruder.barrel_c)
            + fresh_w_k * (barrel_c - extruder.fresh_melt_deficit_k)
        ) / loss_w_k
        self._warm_melt_c = approach(
            self._warm_melt_c, settled_c, elapsed_s * loss_w_k / extruder.thermal_mass_j_k
        )
