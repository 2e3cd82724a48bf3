"""Draws the picture on the fallback's page from a simulated run: python -m docs.fallback_picture"""

import asyncio
from pathlib import Path

import plotly.graph_objects as go
from playwright.async_api import async_playwright

from testbed.browser import launch
from testbed.simulated_line import example_settings, fault, first_s, has_alarm, watch

FAILS_S, LIMIT_BAR = 600, 260
SCENARIO = {
    "duration_s": 2400,
    "changes": [{"at_s": 900, "screw_speed": 100}],
    "events": [{"kind": "screen_clog", "at_s": 1200, "size": 5, "ramp_s": 1200}],
    "faults": [fault("dead_bridge", "head", FAILS_S)],
}
BLUE, ORANGE, RED, GREY = "#1f5fa8", "#c96a00", "#b3261e", "#8a8a8a"
SIZE = {"width": 900, "height": 430}


def figure():
    run = watch(example_settings(), **SCENARIO)
    minutes, estimated = run.index.to_series() / 60, run["head.Source"] == 1
    best, doubt = run["head.Best"].astype(float), run["head.Uncertainty"].astype(float)
    plot = go.Figure()

    def draw(name, values, rows, colour, width=1.5, **more):
        line = {"color": colour, "width": width}
        plot.add_scatter(x=minutes[rows], y=values[rows], name=name, line=line, **more)

    def say(second, bar, text, up, left=0):
        plot.add_annotation(x=second / 60, y=bar, text=text, ax=-left, ay=-up, arrowcolor=GREY)

    shade = {"fill": "tonexty", "fillcolor": "rgba(201, 106, 0, 0.2)"}
    draw("", best - doubt, estimated, ORANGE, 0, showlegend=False)
    draw("Uncertainty", best + doubt, estimated, ORANGE, 0, **shade)
    draw("Best, as an estimate", best, estimated, ORANGE)
    draw("The transducer's reading", run["head.Measured"].astype(float), minutes >= 0, BLUE)
    draw("True pressure", run["true.head"], estimated, "black", 1)
    plot.add_hline(LIMIT_BAR, line={"color": RED, "dash": "dash", "width": 1})
    plot.add_annotation(x=2, y=LIMIT_BAR + 10, text="alarm_high", showarrow=False, font_color=RED)

    alarm_s = first_s(has_alarm(run, "HighPressureEstimated:head"))
    say(280, 160, "1. Best is the reading,<br>and the gateway learns", 50)
    takes_over = (
        f"2. The transducer dies. The estimate<br>takes over {first_s(estimated, FAILS_S)} s later"
    )
    say(FAILS_S, 70, takes_over, 0, -140)
    say(930, 180, "3. More speed", 45)
    say(alarm_s, LIMIT_BAR, "4. The screen clogs:<br>HighPressureEstimated", 45, 90)
    return plot.update_layout(
        template="simple_white",
        xaxis_title="Minutes (simulated, with no training)",
        yaxis_title="Head pressure, bar",
        legend={"orientation": "h", "y": 1.1},
        margin={"l": 60, "r": 10, "t": 10, "b": 50},
        **SIZE,
    )


async def main():
    async with async_playwright() as playwright:
        page = await (await launch(playwright)).new_page(device_scale_factor=1.5)
        await page.set_content(figure().to_html(config={"staticPlot": True}))
        path = Path(__file__).parent / "images" / "fallback.png"
        await page.locator(".plotly-graph-div").screenshot(path=path)


if __name__ == "__main__":
    asyncio.run(main())
