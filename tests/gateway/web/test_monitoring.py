import time

from prometheus_client.parser import text_string_to_metric_families

from testbed.site import produce, tube_line

PLC = "opc.tcp://127.0.0.1:4840"


async def scrape(site):
    text = await (await site.client.get("/metrics")).text()
    return {
        (sample.name.removeprefix("extruder_gateway_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


async def health(site):
    response = await site.client.get("/healthz")
    return response.status, (await response.json())["status"]


async def test_only_a_stalled_cycle_fails_the_health_check(make_site):
    site = await make_site()
    metrics = site.rig.metrics
    assert await health(site) == (503, "stalled")
    metrics.last_cycle_monotonic_s = time.monotonic()
    assert await health(site) == (200, "ok")
    metrics.last_cycle_monotonic_s, metrics.connections = time.monotonic(), {PLC: False}
    assert await health(site) == (200, "degraded")
    assert (await site.get("/healthz"))["problems"] == [f"No connection to {PLC}"]
    metrics.last_cycle_monotonic_s -= 6
    assert await health(site) == (503, "stalled")


async def test_the_services_figures_are_scraped(make_site):
    site = await make_site()
    metrics = site.rig.metrics
    assert ("broker_connected",) not in await scrape(site)
    metrics.lateness_s, metrics.store_backlog, metrics.connections = 0.25, 3, {PLC: True}
    metrics.broker_connected, metrics.broker_backlog = False, 40
    figures = await scrape(site)
    assert figures["cycle_lateness_seconds",] == 0.25
    assert figures["store_backlog_cycles",] == 3
    assert figures["source_connected", PLC] == 1
    assert (figures["broker_connected",], figures["broker_backlog_cycles",]) == (0, 40)


async def test_cover_is_scraped_with_no_model(make_site):
    site = await make_site(tube_line(untrained=True))
    await produce(site.rig, 180, faults=[{"kind": "open_loop", "signal": "p1", "at_s": 0}])
    figures = await scrape(site)
    assert [figures["pressure_covered", "tube", name] for name in ("p1", "head")] == [0, 1]
    rehearsed = site.rig.value("head.RehearsedError").value
    assert figures["rehearsed_error_bar", "tube", "head"] == rehearsed
    assert ("rehearsed_error_bar", "tube", "p1") not in figures
    assert figures["pressure_model_stale", "tube"] == 0


async def test_a_substitution_is_counted_once(make_site):
    site = await make_site(tube_line())
    await produce(site.rig, 120, faults=[{"kind": "open_loop", "signal": "p3", "at_s": 100}])
    figures = await scrape(site)
    assert figures["substitutions_total", "tube", "p3"] == 1
    assert figures["substitutions_total", "tube", "head"] == 0
    assert figures["pressure_source", "tube", "p3"] == 1
    assert figures["transducer_health", "tube", "p3"] == 1
    assert figures["alarm_active", "TransducerFailed", "tube", "p3"] == 1
