"""Each stage beside its peer, on the same logs, one core each, with the results compared.

python -m benchmarks.peers [--patience FACTOR] [STAGE ...]

The stages `ebi-*` need `pip install ebi-pm`, and `fitness*` need `pip install r4pm`, best into a folder of
its own on PYTHONPATH: pm4py reads XES through it once it is installed. A peer's time per log is capped, and
the cap counts as its time, so each ratio is a lower bound. `--patience` multiplies the caps.
"""
