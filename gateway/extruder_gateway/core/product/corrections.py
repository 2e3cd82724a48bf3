"""The factors in force on flow and line speed. Of samples and instruments, the latest wins."""

import hashlib
from dataclasses import replace

from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.product.state import Calibration, Correction, Followed, ProductState

NO_MODEL = "there is no flow model yet: enter a timed catch, or run `train flow`"


class Corrections:
    def __init__(self, settings: ProductSettings, state: ProductState) -> None:
        self._state = state
        self.led_by = ""
        """The instrument that corrects the flow now, in words, or empty."""
        self.contradicted = False
        self.why_none = NO_MODEL
        """Why a material that has none has no flow."""
        model = settings.model.model_dump_json() if settings.model else ""
        self.bases = {
            name: hashlib.sha256(f"{model}{material}".encode()).hexdigest()[:16]
            for name, material in settings.materials.items()
        }
        self._untouched = Correction("", 1.0) if settings.model else None
        kept = self._still_valid(state.calibration)
        if kept != state.calibration:
            state.undo.clear()
        state.calibration = kept
        state.undo[:] = [replace(s, before=self._still_valid(s.before)) for s in state.undo]
        for name, each in list(state.followed.items()):
            damaged = min(each.kg_h, each.correction.factor) <= 0
            if damaged or each.correction.basis != self.bases.get(name):
                del state.followed[name]

    @property
    def speed_factor(self) -> float:
        return self._state.calibration.speed_factor or 1.0

    def of(self, material: str) -> Correction | None:
        """None while there is neither a model nor a sample."""
        if self._state.followed and (followed := self.followed(material)):
            return followed.correction
        return self._state.calibration.corrections.get(material, self._untouched)

    def in_force(self) -> Calibration:
        """With the instruments' corrections, where they are the latest."""
        corrections = {name: found for name in self.bases if (found := self.of(name))}
        return replace(self._state.calibration, corrections=corrections)

    def followed(self, material: str) -> Followed | None:
        """What an instrument taught, unless a sample came later."""
        found = self._state.followed.get(material)
        by_hand = found and self._state.calibration.corrections.get(material)
        if found and by_hand and by_hand.last_sample > found.correction.last_sample:
            return None
        return found

    def follow(self, material: str, taught: Followed) -> Followed:
        """It overrules all samples so far."""
        basis, state = self.bases[material], self._state
        correction = replace(taught.correction, basis=basis, last_sample=state.samples_taken)
        state.followed[material] = replace(taught, correction=correction)
        return state.followed[material]

    def _still_valid(self, calibration: Calibration) -> Calibration:
        corrections = calibration.corrections.items()
        valid = {name: c for name, c in corrections if c.basis == self.bases.get(name)}
        return replace(calibration, corrections=valid)
