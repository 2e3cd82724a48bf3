import asyncio
import csv
import re
import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import yaml
from playwright.async_api import async_playwright

from extruder_gateway.control.report_process import make_report
from extruder_gateway.errors import UserError
from extruder_gateway.store.production import reader
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation
from testbed.browser import Tab, launch
from testbed.commands import command, export, rows_of
from testbed.rig import TUBE_CONFIG, TUBE_READINGS, USER, Rig
from testbed.simulated_service import START
from testbed.site import readings_of, tube_line
from testbed.two_products import DOWN_S, play, two_products
from tests.gateway.core.lines import BAD, OFFLINE
from tests.released.database_contents import FILES, FOLDER

TOTALS = ("mass_kg", "length_m", "running_s", "stopped_s", "on_estimates_s", "given_away_kg")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return asyncio.run(play(tmp_path_factory.mktemp("shift"), seed=1))


@pytest.fixture
def shift(played, tmp_path):
    """A copy of an hour with a stop, a product change, a failed transducer and a restart."""
    shutil.copytree(played[0].path.parent, tmp_path, dirs_exist_ok=True)
    return Rig(tmp_path, two_products())


def runs(rig, *options):
    command("report", rig.path, "--out", rig.path.with_name("runs.csv"), *options)
    return rows_of(rig.path.with_name("runs.csv"))


def words(rig, *options):
    """Of the page, without its scripts."""
    command("report", rig.path, "--out", rig.path.with_name("page.html"), *options)
    page = re.sub(r"(?s)<(script|style).*?</\1>", "", rig.path.with_name("page.html").read_text())
    return " ".join(re.sub("<.*?>", " ", page).split())


def totals(rows):
    return {name: sum(float(row[name]) for row in rows) for name in TOTALS}


def at(seconds):
    return (START + timedelta(seconds=seconds)).isoformat()


def test_mass_length_and_share_agree_with_the_truth(shift, played):
    first, second = rows = runs(shift)
    assert [row["product"] for row in rows] == list(played[1])
    for row, true in zip(rows, played[1].values(), strict=True):
        assert float(row["mass_kg"]) == pytest.approx(true["kg"], rel=0.02)
        assert float(row["length_m"]) == pytest.approx(true["m"], rel=0.02)
        share = 100 * true["inside_m"] / true["m"]
        assert float(row["in_tolerance_percent"]) == pytest.approx(share, rel=0.02)
    assert (first["stops"], first["gap_s"], second["gap_s"]) == ("1", "0", str(DOWN_S))
    assert 270 < int(first["stopped_s"]) <= 300
    assert (first["on_estimates_s"], second["on_estimates_s"]) == ("0", "300")
    assert "TransducerFailed:p3" in second["alarm_names"]
    sources = [first[f"{name}_source"] for name in ("mass", "length", "outer_diameter", "wall")]
    assert sources == ["estimated", "measured", "measured", "estimated"]
    assert "short-term scatter" in first["note"]
    assert 0 < float(first["uncertain_percent"]) < 20


def test_the_statistics_are_those_of_the_exported_rows(shift):
    [row] = runs(shift, "--from", at(200), "--to", at(900))
    rows = export(shift, "--from", at(200), "--to", at(899))
    m_min, g_m, kg_h, kwh_kg = (
        np.array([float(each[name]) for each in rows])
        for name in ("line_speed", "tube.WeightPerMetre", "flow.Mass", "flow.SpecificEnergy")
    )
    mean = np.average(g_m, weights=m_min)
    deviation = np.average((g_m - mean) ** 2, weights=m_min) ** 0.5
    expected = {
        "mass_kg": kg_h.sum() / 3600,
        "weight_mean_g_m": mean,
        "weight_sd_g_m": deviation,
        "given_away_kg": np.maximum(g_m - 47, 0) @ m_min / 60_000,
        "energy_kwh_kg": np.average(kwh_kg, weights=kg_h),
    }
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, rel=0.005)
    assert float(row["weight_cpk"]) == pytest.approx((mean - 47) / 3 / deviation, abs=0.01)


def test_periods_that_cut_a_run_add_up(shift):
    parts = runs(shift, "--to", at(777)) + runs(shift, "--from", at(777))
    assert [row["product"] for row in parts] == ["16x1.2", "16x1.2", "light"]
    assert totals(parts) == pytest.approx(totals(runs(shift)), rel=1e-3)
    assert parts[0]["end"] == parts[1]["start"]


def test_stored_sums_and_thinned_rows_give_the_same_as_every_row(shift, monkeypatch):
    exact = runs(shift, "--from", at(123))
    monkeypatch.setattr(reader, "MOST_ROWS", 800)
    assert "one reading in" not in words(shift)
    stored = runs(shift, "--from", at(123))
    assert totals(stored) == pytest.approx(totals(exact), rel=1e-3)
    for name in ("start", "end", "alarm_names", "gap_s", "wall_cpk", "stops"):
        assert [row[name] for row in stored] == [row[name] for row in exact]
    (shift.config.state_dir / "production.db").unlink()
    assert "one reading in 5" in words(shift)
    assert totals(runs(shift, "--from", at(123))) == pytest.approx(totals(exact), rel=0.02)


def test_damage_to_the_other_databases_does_not_stop_a_report_of_the_history(shift):
    before = runs(shift)
    (shift.config.state_dir / "production.db").write_bytes(b"noise" * 2000)
    assert runs(shift) == before
    (shift.config.state_dir / "records.db").write_bytes(b"noise" * 2000)
    assert re.search("production.db is damaged.*Screen changes are left out", words(shift))


async def test_a_report_outlasts_the_history_and_follows_a_new_name(shift):
    before = runs(shift)
    document = yaml.safe_load(two_products(history={"days": 0.005}))
    document["lines"] = {"pipe": document["lines"]["tube"]}
    rig = await Rig(shift.path.parent, yaml.safe_dump(document)).open()
    rig.time = START + timedelta(hours=1)
    await rig.step(70, screw_speed=OFFLINE)
    await rig.close()
    assert len(export(rig)) < 600
    assert totals(runs(rig)) == pytest.approx(totals(before), rel=1e-3)
    cut = "--from", at(100), "--to", at(1000)
    [row] = runs(rig, *cut)
    assert (row["start"], row["gap_s"]) == (at(300), "0")
    assert "five-minute sums" in words(rig, *cut)


@pytest.mark.parametrize("days", [30, 0.005], ids=["in the history", "older"])
async def test_a_wrong_clock_is_put_right(make_rig, days):
    rig = await make_rig(history={"days": days})
    for second, error in ((0, 0), (400, 400), (800, 0), (1200, 0), (1600, 0)):
        rig.time = START + timedelta(days=error, seconds=second)
        for _ in range(4):
            await rig.step(100)
    [row] = runs(rig, "--from", at(0), "--to", at(2000))
    assert (row["end"], row["running_s"], row["gap_s"]) == (at(2000), "2000", "0")


async def test_days_and_times_are_local_through_the_end_of_summer_time(make_rig):
    rig = await make_rig()
    for day, hour in ((24, 21), (24, 22), (25, 0), (25, 1), (25, 22), (25, 23)):
        rig.time = datetime(2026, 10, day, hour, 30, tzinfo=UTC)
        await rig.step(60)
    day = "--from", "2026-10-25", "--to", "2026-10-25", "--timezone", "Europe/Berlin"
    [row] = runs(rig, *day)
    assert (row["start"], row["end"]) == ("2026-10-25T00:30:00+02:00", "2026-10-25T23:31:00+01:00")
    assert (row["running_s"], row["gap_s"]) == ("240", str(25 * 3600 - 240))
    page = words(rig, *day)
    assert re.search(r"02:31:00 CEST \S+ 02:30:00 CET Nothing recorded 59 min", page)
    assert re.search("Sat 2026-10-24 .* Sun 2026-10-25 .* Mon 2026-10-26", words(rig, *day[4:]))


async def test_a_line_with_no_flow_model_has_no_mass_and_is_judged_by_its_laser(make_rig):
    limits = {"weight_per_metre": [47, 55], "outer_diameter": [15.8, 16.2]}
    rig = await make_rig(TUBE_CONFIG, products={"thin": {"material": "PP", "tolerances": limits}})
    await rig.step(120, **TUBE_READINGS)
    await rig.step(30, outer_diameter=16.5)
    await rig.step(50, outer_diameter=BAD)
    [row] = runs(rig)
    assert (row["mass_kg"], row["energy_kwh_kg"], row["judged_without"]) == ("", "", "weight")
    shares = [
        float(row[f"{n}_percent"]) for n in ("in_tolerance", "out_of_tolerance", "not_judged")
    ]
    assert shares == pytest.approx([60, 15, 25], abs=0.5)
    assert row["in_tolerance_source"] == "measured"
    assert re.search("There is no mass.*There is no figure for energy", words(rig))


async def test_a_feeder_and_a_gauge_measure_until_the_feeder_is_lost(make_rig):
    document = yaml.safe_load(two_products(feeder=True))
    document["lines"]["tube"]["inputs"]["wall_thickness"] = {"node": "ns=2;s=W", "range": [0, 5]}
    rig = await make_rig(yaml.safe_dump(document))
    rig.time = START
    simulation = Simulation(
        Scenario.model_validate({"feeder": {"refill_every_s": 1e5}, "wall_gauge": {}})
    )
    for second in range(400):
        rig.readings = readings_of(simulation.step()) | (
            {"feeder_throughput": BAD} if second >= 300 else {}
        )
        await rig.line_runner.step(second, START + timedelta(seconds=second))
    await rig.store.flush()
    [weighed], [whole] = (runs(rig, "--from", at(200), "--to", at(end)) for end in (300, 400))
    names = ("mass", "wall", "weight")
    assert [weighed[f"{name}_source"] for name in names] == ["measured", "measured", "estimated"]
    assert whole["mass_source"] == "partly estimated"
    assert (weighed["on_estimates_s"], int(whole["on_estimates_s"])) == (
        "0",
        pytest.approx(100, abs=6),
    )


async def test_a_lost_plc_is_a_gap_and_an_overpressure_heads_the_page(make_rig):
    rig = await make_rig()
    await rig.step(30)
    await rig.step(5, head=400.0)
    await rig.step(40, **dict.fromkeys(rig.readings, OFFLINE))
    [row] = runs(rig)
    assert [row[name] for name in ("running_s", "stopped_s", "gap_s")] == ["35", "0", "40"]
    assert (row["mass_kg"], row["length_m"], row["in_tolerance_percent"]) == ("", "", "")
    page = words(rig)
    assert re.search("Overpressure alarms stood.*High pressure: head.*Run and product", page)
    assert "No readings from the line 40 s" in page


async def test_a_screen_change_has_the_pressure_that_the_old_screen_added(make_rig):
    rig = await make_rig(tube_line())
    events = [{"kind": "screen_clog", "at_s": 100, "ramp_s": 100, "size": 4, "duration_s": 300}]
    simulation, head = Simulation(Scenario.model_validate({"seed": 2, "events": events})), []
    for second in range(800):
        if second in (400, 790):
            await rig.action_runner.perform(USER, "tube", "RecordScreenChange", {}, "<b>torn</b>")
        head.append((step := simulation.step()).true["head"])
        await rig.step(**readings_of(step))
    [row] = runs(rig)
    rise = np.mean(head[300:400]) - np.mean(head[500:])
    assert rise > 20
    assert float(row["screen_rise_bar"]) == pytest.approx(rise, abs=3)
    assert (row["screen_changes"], row["screen_rise_source"]) == ("2", "measured")
    assert "&lt;b&gt;torn" in words(rig)


@pytest.mark.parametrize(("cleared", "changes"), [(True, "1"), (False, "")])
def test_a_log_shows_a_screen_change_where_a_clog_fell_away(tmp_path, cleared, changes):
    """Either way the line stops, which ends the alarm."""
    rig, log, scenario = Rig(tmp_path, tube_line()), tmp_path / "log.csv", tmp_path / "clog.yaml"
    clog = {
        "kind": "screen_clog",
        "at_s": 200,
        "ramp_s": 200,
        "duration_s": 450 if cleared else None,
    }
    stop = [{"at_s": 600, "screw_speed": 0}, {"at_s": 700, "screw_speed": 80}]
    scenario.write_text(yaml.safe_dump({"duration_s": 1100, "events": [clog], "changes": stop}))
    command("simulate", "--scenario", scenario, "--out", log)
    [row], head = runs(rig, "--log", log), [float(each["true_head"]) for each in rows_of(log)]
    assert "ScreenClogging" in row["alarm_names"]
    assert row["screen_changes"] == changes
    assert float(row["screen_rise_bar"] or 0) == pytest.approx(head[550] - head[-1], abs=6)


def test_an_exported_log_gives_the_report_that_the_history_gave(shift):
    export(shift, "--every", 2)
    period = "--from", at(900), "--to", at(3300)
    replayed = runs(shift, "--log", shift.path.with_name("out.csv"), *period)
    assert [(r["product"], r["screen_changes"], r["simulated"]) for r in replayed] == [
        ("16x1.2", "", "1"),
        ("light", "", "1"),
    ]
    assert totals(replayed) == pytest.approx(totals(runs(shift, *period)), rel=0.02)


def test_a_log_with_no_zone_keeps_its_own_times(tmp_path):
    rig, log = Rig(tmp_path), tmp_path / "log.csv"
    times = [
        datetime.fromisoformat("2026-05-04 23:00") + timedelta(seconds=10 * n) for n in range(720)
    ]
    lines = [f"{time},60,30,200,150" for time in times[:400] + times[460:]]
    log.write_text("\n".join(["time,screw_speed,motor_current,p3,head", *lines]))
    [row] = runs(rig, "--log", log, "--from", "2026-05-05")
    assert (row["start"], row["end"]) == ("2026-05-05T00:00:00", "2026-05-05T01:00:00")
    assert (row["running_s"], row["gap_s"]) == ("3000", "600")
    assert "9999" not in words(rig, "--log", log, "--to", "9999-12-30")


@pytest.mark.parametrize(
    "cells",
    [("a", "12 mm", "0815"), ("A", "4711", "0815"), ("7", "4711.00", "0815"), ("7", "", "0815")],
)
def test_a_logs_products_may_be_names_or_codes(tmp_path, cells):
    codes = {"a": "7", "12 mm": "4711", "0815": None}
    products = {name: {"material": "PP", "code": code} for name, code in codes.items()}
    rig, log = (
        Rig(tmp_path, TUBE_CONFIG.replace("thin}", "a}"), products=products),
        tmp_path / "l.csv",
    )
    lines = [f"2026-05-04 06:00:{n:02},60,15,{cells[n // 20]}" for n in range(60)]
    log.write_text("\n".join(['time,"Speed, actual",PT101,Product', *lines]))
    expected = [name for name, cell in zip(codes, cells, strict=True) if cell]
    assert [row["product"] for row in runs(rig, "--log", log)] == expected
    command("replay", rig.path, log, "--out", tmp_path / "outputs.csv")
    assert [*{row["product.Name"]: 0 for row in rows_of(tmp_path / "outputs.csv")}] == expected


@pytest.mark.parametrize("release", sorted(FOLDER.iterdir()), ids=lambda folder: folder.name)
def test_a_releases_history_is_reported_as_it_lies(release, tmp_path):
    rig = Rig(tmp_path, tube_line())
    for name in FILES:
        shutil.copy(release / name, rig.config.state_dir)
    [row], rows = runs(rig), export(rig)
    kg = sum(float(each["flow.Mass"]) for each in rows) / 3600
    assert (float(row["mass_kg"]), row["running_s"]) == (
        pytest.approx(kg, rel=0.01),
        str(len(rows)),
    )
    assert "HighPressure:p4" in row["alarm_names"]


def test_us_units_leave_nothing_metric_on_the_page_and_add_columns(shift):
    metric = runs(shift)[0]
    document = yaml.safe_load(two_products(units="us"))
    document["products"] = {name: {"material": "PP"} for name in document["products"]}
    rig = Rig(shift.path.parent, yaml.safe_dump(document))
    row = runs(rig)[0]
    assert metric.items() <= row.items()
    assert float(row["mass_lb"]) == pytest.approx(float(row["mass_kg"]) / 0.45359237, rel=1e-3)
    assert float(row["wall_mean_in"]) == pytest.approx(float(row["wall_mean_mm"]) / 25.4, rel=1e-3)
    page = words(rig)
    assert f"{float(row['length_ft']):.0f} meas." in page
    assert not re.findall(r"\b(kg|m|mm|bar|metres?|g/m)\b", page)
    titles = re.findall(
        r'"title":.{0,40}?"text":"(\w[^"]*, [^"]*)"', rig.path.with_name("page.html").read_text()
    )
    assert {"Wall, in", "Pressures, psi"} <= set(titles)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--out", "report.pdf"], "end the name in .html"),
        (["--from", "2020-01-01", "--to", "2020-01-02"], "Nothing is recorded"),
        (["--timezone", "Mars/Olympus"], "is not a time zone"),
        (["--line", "tub"], "--line"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(shift, options, problem):
    with pytest.raises(UserError, match=problem):
        runs(shift, *options)
    assert not shift.path.with_name("runs.csv").exists()


async def test_the_service_gets_the_same_report_from_another_process(shift):
    made = await make_report(shift.config, "tube", None, None, as_csv=True, zone="Asia/Kolkata")
    assert list(csv.DictReader(made.decode().splitlines())) == runs(
        shift, "--timezone", "Asia/Kolkata"
    )
    with pytest.raises(UserError, match="Nothing is recorded"):
        await make_report(shift.config, "tube", None, START - timedelta(1), zone="../nowhere")


async def test_a_product_name_stays_text_in_a_browser_and_a_spreadsheet(make_rig):
    name = "=1+1</script><img src=x onerror=alert(1)>"
    document = yaml.safe_load(tube_line().replace("16x1.2", "N"))
    document["products"] = {name: document["products"]["N"]}
    document["lines"]["tube"]["flow"]["product"] = name
    rig = await make_rig(yaml.safe_dump(document))
    await rig.step(20, **readings_of(Simulation(Scenario()).step()))
    assert runs(rig)[0]["product"] == f"'{name}"
    words(rig)
    async with async_playwright() as playwright, await launch(playwright) as browser:
        tab = Tab(await browser.new_page())
        await tab.open(rig.path.with_name("page.html").as_uri())
        assert await tab("td").first.inner_text() == f"1. {name}"
        assert (await tab("img").count(), await tab(".js-plotly-plot").count()) == (0, 6)
        assert (tab.errors, tab.hosts) == ([], {""})
