"""What PLC programmers call our signals, in English, German and French."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from extruder_gateway.core import signals

PRESSURE = "pressure"
HEARTBEAT = "heartbeat"
PRODUCT = "product_tag"


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """`rDüsenDruck_01` gives `r dusen druck 01`."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return " ".join(
        re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", plain.replace("ß", "ss"))
    ).lower()


def _any_of(parts: str, whole: str = "") -> re.Pattern[str]:
    """Parts are found inside words too, as German compounds need. `_` stands for a word break."""
    patterns = [*parts.split(), *(rf"\b{word}\b" for word in whole.split())]
    return re.compile("|".join(patterns).replace("_", " ?") or "(?!)")


@dataclass(frozen=True, slots=True)
class Role:
    measure: re.Pattern[str]
    """Words for what is measured."""
    subject: re.Pattern[str]
    """Words for where."""
    other: re.Pattern[str]
    """Words that show it to be measured somewhere else."""
    usual_top: float
    """Of the range, in the standard unit. Generous, as a low one makes readings impossible."""
    layout: re.Pattern[str] | None = None
    """Its path in OPC 40084."""
    symbol: re.Pattern[str] | None = None
    """Its letter in formulas, with which a name may begin, as in `n_Schnecke`."""


def _first(letters: str) -> re.Pattern[str]:
    """After any prefix for the data type, as in `r_n_Schnecke`."""
    return re.compile(rf"((r|lr|w|di) )?[{letters}] ")


_SPEED = "speed drehzahl geschw vitesse velocity"
_MAIN_DRIVE = "screw schneck extrud main haupt motor moteur"
_HAUL_OFF = "haul abzug tirage tireu puller caterpillar chenille take_off"
_AUXILIARY = (
    "feeder dosi doseu forceur pump fan\\b lufter luefter ventil blower cutter saw \\bwind wickl "
    "enroul heat heiz chauff additional"
)
_MELT = "melt masse schmelz matiere fondu"
_DIE = "duse duese filiere werkzeug"
_DIAMETER = _any_of("diam durchm", "od dia dm")
_NOT_OUTER = "inner innen inter screw schneck wheel roll mandrel dorn"

ROLES = {
    signals.SCREW_SPEED: Role(
        _any_of(_SPEED, "rpm spd vit upm drz"),
        _any_of(_MAIN_DRIVE, "vis"),
        _any_of(f"{_HAUL_OFF} {_AUXILIARY} line_speed liniengeschw vitesse_ligne"),
        300,
        re.compile(r"(^|/)MainDrive/Speed/ActualValue$"),
        _first("n"),
    ),
    signals.MOTOR_CURRENT: Role(
        _any_of("current (?<!massen)strom courant intensite auslast belastung", "amps? load"),
        _any_of(f"{_MAIN_DRIVE} drive antrieb", "vis"),
        _any_of(
            f"{_HAUL_OFF} {_AUXILIARY} zone speed temp pressure recipe product "
            "cpu speicher memory zyklus"
        ),
        500,
        symbol=_first("i"),
    ),
    signals.MANDREL_TURNS: Role(
        _any_of("mandrel dorn mandrin poincon"),
        _any_of("turn umdreh tour pos stellung"),
        _any_of("temp diam durchm heat heiz chauff"),
        20,
    ),
    signals.MELT_TEMPERATURE: Role(
        _any_of("temp", "tmp mt"),
        _any_of(_MELT, "mt"),
        _any_of("barrel zylinder fourreau water wasser oil motor moteur hopper feeder", "eau"),
        400,
        re.compile(r"(^|/)MeltTemperatureZones/[^/]+/ActualValue$"),
        _first("t"),
    ),
    signals.OUTER_DIAMETER: Role(
        _DIAMETER,
        _any_of("outer aussen exter laser tube rohr", "od x"),
        _any_of(_NOT_OUTER, "y"),
        100,
        symbol=_first("d"),
    ),
    signals.OUTER_DIAMETER_Y: Role(
        _DIAMETER, _any_of("", "y"), _any_of(_NOT_OUTER), 100, symbol=_first("d")
    ),
    signals.LINE_SPEED: Role(
        _any_of(_SPEED, "rpm spd vit upm fpm mpm"),
        _any_of(f"{_HAUL_OFF} line_speed linien vitesse_(de_)?ligne"),
        _any_of(f"screw schneck main_drive {_AUXILIARY}", "vis"),
        200,
        re.compile(r"(^|/)Drives/[^/]+/Speed/ActualValue$"),
        _first("v"),
    ),
    signals.FEEDER_THROUGHPUT: Role(
        _any_of("through_put durchsatz debit mass_flow massenstrom feed_rate dosierleistung"),
        _any_of("feeder gravim dosi doseu weigh waage", "liw"),
        _any_of(
            "total summe cumul count zahler zaehler water wasser cool kuhl kuehl luft additiv "
            "master_batch colou?r farb calc berechn theor estim",
            "air eau oil",
        ),
        1000,
    ),
    signals.WALL_THICKNESS: Role(
        _any_of("thick dicke starke staerke epaisseur", "wall"),
        _any_of("wall wand paroi gauge ultra"),
        _any_of("temp eccentr exzentr excentr deviat abweich calc berechn theor estim"),
        20,
    ),
    PRESSURE: Role(
        _any_of("pressure druck(?!er) pression", "press? pres md"),
        _any_of(
            f"{_MELT} {_DIE} head kopf tete barrel zylinder fourreau screen sieb filtre",
            "die zyl cyl md",
        ),
        _any_of(
            "vacuum vakuum luft water wasser hydraul pneumat huile diff delta cool kuhl kuehl",
            "air oil oe?l oe?ldruck eau vide",
        ),
        1000,
        re.compile(r"(^|/)MeltPressureZones/[^/]+/ActualValue$"),
        _first("p"),
    ),
}
SUGGESTIONS = {
    HEARTBEAT: _any_of("heart_beat watch_dog life_(bit|sign|counter) lebens bit_de_vie mot_de_vie"),
    PRODUCT: _any_of("recipe rezept recette artikel article", "product produkt produit"),
}
NOT_A_MEASUREMENT = _any_of(
    "setpoint soll consigne target limit grenz seuil alarm warn toleran offset recomm vorgabe "
    "maxim minim nominal rated",
    "set sp min max hi lo high low cmd ref status state etat true gain scale nenn\\w*",
)
A_MEASUREMENT = _any_of("actual istwert mesure measured", "ist act pv")
PERCENT = _any_of("", "proz prozent")
RAW = _any_of("rohwert", "roh raw brut counts?")
AFTER_SCREEN = _any_of(f"{_DIE} after_screen nach_sieb apres_filtre post_screen", "die")
FILLER = _any_of(
    "", "pressure druck pression actual value ist istwert mesure act pv zone r roh raw"
)
