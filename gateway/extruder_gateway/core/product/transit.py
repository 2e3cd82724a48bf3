"""The tube between the die and a gauge, followed by length travelled."""

from collections import deque
from dataclasses import dataclass

from extruder_gateway.core.product.melt import Doubt, Melt, SampleUsability
from extruder_gateway.core.values import Status

# The most pieces kept. Shorter ones merge, so a creeping haul-off costs no more memory.
PIECES = 200

# Of the line speed's span. Below this it reads only its own noise.
STANDSTILL_SHARE = 0.0025

UNSEEN = "the tube now at the laser left the die before the gateway was watching"
CHANGEOVER = "the changeover has not yet passed the laser"


@dataclass(slots=True)
class Piece:
    """Lengths are the encoder's and grams the model's, both uncorrected."""

    end_m: float
    length_m: float
    grams: float
    seconds: float
    melt: Melt


class Transit:
    def __init__(self, distance_m: float) -> None:
        self._distance_m = distance_m
        self._pieces: deque[Piece] = deque()
        self._travelled_m = 0.0

    def __len__(self) -> int:
        return len(self._pieces)

    def forget(self) -> None:
        """The tube has moved by a length that we don't know."""
        self._pieces.clear()

    def mark_changeover(self) -> None:
        for piece in self._pieces:
            piece.melt = piece.melt.unsettled(CHANGEOVER, SampleUsability.NOTHING)

    def doubt(self, doubt: Doubt) -> None:
        for piece in self._pieces:
            if not piece.melt.starved:
                piece.melt = piece.melt.doubted(*doubt)

    def advance(self, length_m: float, grams: float, seconds: float, melt: Melt) -> None:
        self._travelled_m += length_m
        last = self._pieces[-1] if self._pieces else None
        if last is None or last.length_m >= self._distance_m / PIECES:
            self._pieces.append(Piece(self._travelled_m, length_m, grams, seconds, melt))
            return
        last.end_m = self._travelled_m
        last.length_m += length_m
        last.grams += grams
        last.seconds += seconds
        if _rank(melt) >= _rank(last.melt):
            last.melt = melt

    def at_end(self, speed_factor: float, leaving_die: Piece) -> Piece:
        """Until the first piece that we saw arrives, it stands in for those before it."""
        pieces = self._pieces
        end_m = self._travelled_m - self._distance_m / speed_factor
        while pieces and pieces[0].end_m < end_m:
            pieces.popleft()
        if pieces and pieces[0].end_m - pieces[0].length_m <= end_m:
            return pieces[0]
        like = pieces[0] if pieces and pieces[0].melt.settled else leaving_die
        melt = like.melt.unsettled(UNSEEN, SampleUsability.CORRECTION)
        return Piece(like.end_m, like.length_m, like.grams, like.seconds, melt)


def _rank(melt: Melt) -> tuple[Status, SampleUsability]:
    return melt.status, melt.usability
