"""Which product is being made. The latest choice wins, whoever made it."""

from extruder_gateway.core.actions import Outcome, RefusedError
from extruder_gateway.core.frame import NoReading
from extruder_gateway.core.product.settings import Product, ProductSettings
from extruder_gateway.core.product.state import Selection

LONGEST_NAME_SHOWN = 60


class Selector:
    def __init__(self, settings: ProductSettings, state: Selection) -> None:
        self._settings = settings
        self._state = state
        codes = {p.code.casefold(): name for name, p in settings.products.items() if p.code}
        self._names = codes | {name.casefold(): name for name in settings.products}
        self.product: Product | None = None
        self.problem = ""
        """Why `product` is None."""
        self.job: str | None = None
        """The product and its die. None where neither is known."""
        self.tag_lost = False
        self.changes = 0
        """Changes of product."""

        if state.configured != settings.default_product:
            state.configured = settings.default_product
            if state.tag is None:
                state.product = settings.default_product
        self._choose(state.product)

    @property
    def name(self) -> str:
        return (self._state.product or "")[:LONGEST_NAME_SHOWN]

    def follow(self, tag: str | NoReading | None) -> None:
        self.tag_lost = isinstance(tag, NoReading)
        if isinstance(tag, str) and tag != self._state.tag:
            self._state.tag = tag
            self._choose(tag)
        elif tag is None and self._state.tag is not None:
            self._state.tag = None
            self._choose(self._settings.default_product)

    def select(self, wanted: str) -> Outcome:
        if self._find(wanted) is None:
            known = ", ".join(self._settings.products) or "none"
            shown = wanted[:LONGEST_NAME_SHOWN]
            raise RefusedError(f'There is no product "{shown}". The config has: {known}.')
        old = self.name
        self._choose(wanted)
        return Outcome(f"The product is now {self.name}.", old, self.name)

    def start_purge(self) -> None:
        self._state.purge_revolutions = self._settings.purge_revolutions

    def purging(self, revolutions: float) -> bool:
        """Count the revolutions since the last cycle."""
        state = self._state
        if state.purge_revolutions:
            state.purge_revolutions = max(state.purge_revolutions - revolutions, 0.0)
        return state.purge_revolutions > 0

    def _find(self, wanted: str) -> str | None:
        if wanted in self._settings.products:
            return wanted
        return self._names.get(wanted.strip().casefold())

    def _choose(self, wanted: str | None) -> None:
        state, settings = self._state, self._settings
        name = None if wanted is None else self._find(wanted)
        chosen = wanted if name is None else name
        self.changes += chosen != state.product
        state.product = chosen

        self.product = None
        if name is not None:
            self.product = settings.products[name]
        elif wanted is not None:
            self.problem = f'the config has no product "{self.name}"'
        elif settings.default_material is not None:
            self.product = Product(settings.default_material)
        else:
            self.problem = "no product is selected"

        if self.product is not None or wanted is not None:
            # An unknown product may be of any material, so a purge follows it too.
            made = self.product or Product("")
            if state.material is not None and made.material != state.material:
                self.start_purge()
            state.material, state.die = made.material, made.die
        if state.material is not None:
            self.job = "\n".join((self.name, state.material, state.die or ""))
