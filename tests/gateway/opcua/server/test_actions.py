from asyncua import ua

from extruder_gateway.control.action_table import actions_for
from extruder_gateway.opcua.server import commands
from extruder_gateway.store.entries import StorageError
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation
from testbed.programs import ROOT
from tests.gateway.opcua.server.clients import ACCOUNT, node_id, refused

SUSPECT = "TransducerSuspect:p3"


async def outcome(hmi):
    result, _ = await hmi.read("Commands.Result")
    return commands.ActionResult(result).name, (await hmi.read("Commands.Message"))[0]


async def audit(served):
    return [(entry.user, entry.action) for entry in await served.rig.store.audit()]


async def test_each_action_is_a_method_with_its_arguments(served):
    hmi = await served.connect(ACCOUNT)
    actions = actions_for(served.rig.live_lines.lines["tube"])
    methods = await hmi.get_node(node_id("tube")).get_methods()
    assert methods == [hmi.tag(action.name) for action in actions]
    arguments = await (await hmi.tag("Shelve").get_child("0:InputArguments")).read_value()
    assert [(one.Name, one.DataType.Identifier) for one in arguments] == [
        ("alarm", ua.ObjectIds.String),
        ("minutes", ua.ObjectIds.Double),
    ]


async def test_a_method_acts_and_is_recorded_under_the_callers_name(served):
    hmi = await served.connect(ACCOUNT)
    message = await hmi.call("TakeOutOfService", "p3")
    await served.rig.step()
    assert await hmi.read("p3.Health") == (2, "Good")
    assert await audit(served) == [("anna", "TakeOutOfService")]
    assert await outcome(hmi) == ("Done", message)


async def test_bad_arguments_are_refused_and_change_nothing(served):
    hmi = await served.connect(ACCOUNT)
    for status, *call in [
        ("BadArgumentsMissing", "TakeOutOfService"),
        ("BadTooManyArguments", "RecordScreenChange", 1),
        ("BadInvalidArgument", "TakeOutOfService", 3),
        ("BadInvalidArgument", "TakeOutOfService", ["p3"]),
        ("BadInvalidArgument", "TakeOutOfService", "p" * 10_000),
        ("BadInvalidArgument", "Shelve", SUSPECT, float("nan")),
        ("BadInvalidArgument", "Shelve", SUSPECT, True),
        ("BadMethodInvalid", "State"),
        ("BadInvalidState", "TakeOutOfService", "p9"),
    ]:
        with refused(status):
            await hmi.call(*call)
    result, message = await outcome(hmi)
    assert result == "Refused"
    assert "p9" in message
    assert await audit(served) == []


async def test_writing_a_tag_does_what_the_method_does(served):
    hmi = await served.connect(ACCOUNT)
    await hmi.tag("Commands.TakeOutOfService").write_value("p3")
    await hmi.tag("Commands.RecordScreenChange").write_value(True)
    await hmi.tag("Commands.RecordScreenChange").write_value(False)
    await served.rig.step()
    assert await hmi.read("p3.Health") == (2, "Good")
    assert await audit(served) == [("anna", "RecordScreenChange"), ("anna", "TakeOutOfService")]
    assert await hmi.read("Commands.Count") == (2, "Good")
    with refused("BadTypeMismatch"):
        await hmi.tag("Commands.RecordScreenChange").write_value("yes")


async def test_entries_count_once_and_only_for_the_account_that_made_them(served, monkeypatch):
    served.rig.accounts.add("ben", ACCOUNT[1])
    anna, ben = await served.connect(ACCOUNT), await served.connect(("ben", ACCOUNT[1]))

    async def enter():
        await anna.tag("Commands.Shelve.alarm").write_value("HighPressure:head")
        await anna.tag("Commands.Shelve.alarm").write_value(SUSPECT)
        await anna.tag("Commands.Shelve.minutes").write_value(5, ua.VariantType.Int16)

    await enter()
    with refused("BadInvalidArgument"):
        await ben.tag("Commands.Shelve").write_value(True)
    await anna.tag("Commands.Shelve").write_value(True)
    assert await anna.read("Commands.Shelve.alarm") == ("", "Good")
    with refused("BadInvalidArgument"):
        await anna.tag("Commands.Shelve").write_value(True)
    await enter()
    monkeypatch.setattr(commands, "ENTRY_LIFETIME_S", 0.0)
    with refused("BadInvalidArgument"):
        await anna.tag("Commands.Shelve").write_value(True)
    assert await audit(served) == [("anna", "Shelve")]


async def test_an_action_that_the_disk_did_not_take_is_not_confirmed(served, monkeypatch):
    async def fail(*_):
        raise StorageError("the disk is full")

    monkeypatch.setattr(served.rig.store, "commit_action", fail)
    hmi = await served.connect(ACCOUNT)
    with refused("UaStatusCodeError") as raised:
        await hmi.tag("Commands.RecordScreenChange").write_value(True)
    assert raised.value.code == ua.StatusCodes.Uncertain
    result, message = await outcome(hmi)
    assert result == "DoneButNotSaved"
    assert "the disk is full" in message


async def test_a_surprising_sample_waits_for_confirmation(serve):
    example = (ROOT / "config/tube-line.yaml").read_text()
    served = await serve(example.replace("../models", str(ROOT / "models")))
    served.rig.add_account()
    plant = Simulation(Scenario.model_validate({"duration_s": 3600}))
    for _ in range(400):
        await served.rig.step(**(step := plant.step()).readings)
    hmi, grams = await served.connect(ACCOUNT), step.true["weight_per_metre"] * 1.3
    with refused("BadRequestNotComplete"):
        await hmi.call("EnterWeighedLength", 1, grams)
    await hmi.tag("Commands.EnterWeighedLength.length_m").write_value(1.0)
    await hmi.tag("Commands.EnterWeighedLength.grams").write_value(grams)
    with refused("BadRequestNotComplete"):
        await hmi.tag("Commands.EnterWeighedLength").write_value(True)
    assert (await outcome(hmi))[0] == "NeedsConfirmation"
    await hmi.tag("Commands.EnterWeighedLength.confirmed").write_value(1)
    await hmi.tag("Commands.EnterWeighedLength").write_value(True)
    assert await audit(served) == [("anna", "EnterWeighedLength")]
    assert await hmi.read("Commands.EnterWeighedLength.confirmed") == (False, "Good")
