import pytest

from extruder_gateway.config.gateway import load_config
from extruder_sim.profiles import PROFILES
from extruder_sim.signals import SIGNALS
from testbed.programs import ROOT


@pytest.mark.parametrize("profile", PROFILES)
def test_an_example_config_names_every_tag_of_its_profile_with_its_range(profile):
    path = ROOT / "config" / f"{profile.removesuffix('-45')}.yaml"
    [line] = load_config(path).lines.values()
    assert {name: (tag.config.node, tag.config.range) for name, tag in line.tags.items()} == {
        name: (f"nsu=urn:extruder-sim;s={SIGNALS[name].node}", (0, span))
        for name, span in PROFILES[profile].spans.items()
    }
