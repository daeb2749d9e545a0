"""Size a beam with an external program that is slow, and now and then hangs or crashes."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd

import gamete as gm

# A stand-in for your simulator: sizes in, JSON out.
Path("beam.py").write_text("""
import json, sys, time
width, height = map(float, sys.argv[1:])
if height > 22 * width:
    time.sleep(3600)
if width > 9.5:
    sys.exit("the mesh is too coarse")
stress, sag = 600 / (width * height**2), 90 / (width * height**3)
print(json.dumps({"mass": width * height, "stress": stress, "sag": sag}))
""")


def simulate(beam, program):
    command = [sys.executable, "-I", "-S", program, str(beam["width"]), str(beam["height"])]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return gm.Score(found["mass"], constraints=[found["stress"] - 5], sag=found["sag"])


def search(evaluations):
    return gm.minimize(
        simulate,
        gm.Mixed(width=gm.Real(0.5, 10), height=gm.Real(1, 12)),
        args=("beam.py",),
        evaluations=evaluations,
        workers=2,
        timeout=1,  # The worker is then killed, with the program that it started.
        on_error="nan",
        keep_trials=True,
        checkpoint="beam.npz",
        resume=True,
        seed=2,
    )


search(40)
result = search(120)  # Pays only for the last 80, as it would after a crash or Ctrl-C.
trials = pd.DataFrame(result.trials)
print(trials[trials["violation"] == 0].nsmallest(5, "fun"))
print(trials["error"].str[:40].value_counts())
print(result.x, result.fun, result.extras)
assert result.success
assert len(trials) == result.nfev == 120
