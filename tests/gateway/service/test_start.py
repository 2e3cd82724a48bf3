import json
import os
import subprocess
import sys

import certifi

from testbed.programs import ROOT

# The command line as far as serving, which prints what has been loaded instead.
PROGRAM = """
import json, os, sys
from extruder_gateway.cli.app import main

def report(frame, event, _):
    if event == "call" and frame.f_code.co_name == "serve":
        import extruder_gateway.web.page
        from aiohttp.connector import _SSL_CONTEXT_VERIFIED as client
        found = {"modules": [*sys.modules], "authorities": client.cert_store_stats()["x509_ca"]}
        print(json.dumps(found | {"cert_file": os.environ.get("SSL_CERT_FILE")}), flush=True)
        os._exit(0)

sys.setprofile(report)
main()
"""
HEAVY = {
    *("pandas", "scipy", "sklearn", "plotly", "joblib", "extruder_sim"),
    *("typer", "rich", "pygments", "charset_normalizer", "apprise", "aiomqtt"),
}


def test_service_loads_no_library_that_its_config_does_not_need():
    command = [sys.executable, "-c", PROGRAM, "run", ROOT / "config/tube-line.yaml"]
    environment = os.environ | {"SSL_CERT_FILE": certifi.where()}
    found = json.loads(subprocess.check_output(command, env=environment))
    assert HEAVY & {name.partition(".")[0] for name in found["modules"]} == set()
    assert found["authorities"] == 0
    assert found["cert_file"] == certifi.where()
