import argparse
import gc
import os

from pm4py.util import constants

from benchmarks import peers
from benchmarks.peers.timing import compare
from shaining.registry import load

# Each is imported only when it runs, so that it needs no other stage's peer.
STAGES = {
    "features": "against_pm4py:features",
    "inductive": "against_pm4py:inductive",
    "ilp": "against_pm4py:ilp",
    "precision": "against_pm4py:precision",
    "fitness": "against_r4pm:fitness",
    "fitness-real": "against_r4pm:fitness_on_real_logs",
    "ebi-inductive": "against_ebi:inductive",
    "ebi-infrequent": "against_ebi:infrequent",
    "ebi-split": "against_ebi:split",
}

parser = argparse.ArgumentParser(description=peers.__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
parser.add_argument("--patience", type=float, default=1, metavar="FACTOR")
arguments = parser.parse_args()
if unknown := set(arguments.stages) - set(STAGES):
    parser.error(f"no stage {min(unknown)!r}. Choose from {', '.join(STAGES)}.")

os.environ["RAYON_NUM_THREADS"] = "1"
constants.SHOW_PROGRESS_BAR = False
for name in arguments.stages or STAGES:
    for comparison in load(f"benchmarks.peers.{STAGES[name]}")():
        # Neither side should pay for collections that walk the benchmark's own objects.
        gc.freeze()
        print(compare(comparison, arguments.patience), flush=True)
