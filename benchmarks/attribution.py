"""Whether a feature gets credit only for its own effect.

python -m benchmarks.attribution planted [SEED] [LOGS]   made-up metrics, on real-life or some of its logs
python -m benchmarks.attribution factors                 the signs of real-life beside those of factors

The method was shaped on the seed 0.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.planting import SHAPES, Planted, planted_study, shipped, true_effects
from shaining import Results, run_study

# The feature that each factor moves most, and whether it raises it.
MOVED = {
    "activities": ("n_unique_activities", 1, [5, 10, 20]),
    "concurrency": ("either_order_share", 1, [0, 0.25, 0.5]),
    "rework": ("rework_share", 1, [0, 0.1, 0.2]),
    "repeats": ("self_loop_activity_share", 1, [0, 0.3, 1]),
    "jumps": ("detour_share", 1, [0, 0.3, 1]),
    "optional": ("mandatory_activity_share", -1, [0, 0.3, 0.6]),
    "choice": ("mean_branching", 1, [0.04, 0.2, 0.35]),
}


def plantings(random: np.random.Generator) -> Iterator[tuple[str, Planted]]:
    """Yield each player as a line and in two other shapes, and eight sums and eight products of two."""
    players, rising = sorted(shipped().spec.features), list(SHAPES)[:-1]
    for name in players:
        yield "one line", Planted({name: "line"})
        for shape in random.choice(list(SHAPES)[1:], 2, replace=False).tolist():
            yield "one step" if "step" in shape else "one curve", Planted({name: shape})
        for product in (False, True):
            other = random.choice([each for each in players if each != name])
            shapes = dict(zip((name, str(other)), random.choice(rising, 2).tolist(), strict=True))
            yield "product of two" if product else "sum of two", Planted(shapes, product)


def outcome(planted: Planted, results: Results, attribution: str) -> dict[str, float]:
    findings = results.findings(attribution=attribution).set_index("feature")
    spots = results.portfolio(attribution=attribution).query("kind == 'weak_spot'")["feature"]
    idle, rising = findings.drop(list(planted.shapes)), [n for n, s in planted.shapes.items() if s != "hill"]
    effects = results.effects(attribution=attribution).set_index(["feature", "feature_value"])
    truth = true_effects(planted, results.study)[effects.index]
    covered = truth.between(effects["ci_low"], effects["ci_high"])
    return {
        "share": findings.loc[list(planted.shapes), "share"].sum(),
        "false trend or spot": idle["trend"].notna().any() or spots.isin(idle.index).any(),
        "false effect or lead": (idle["effect"] == "clear").any() or idle["leads"].any(),
        "trend found": (findings.loc[rising, "trend"] == "rises").mean(),
        "covered": covered[list(planted.shapes)].mean(),
        "idle covered": covered[idle.index].mean(),
    }


def planted(seed: int = 1, n_logs: int | None = None) -> None:
    random, rows = np.random.default_rng(seed), []
    for kind, each in plantings(random):
        for noise in (0, 0.5):
            results = Results(planted_study(each, noise, int(random.integers(1 << 30)), n_logs))
            for attribution in ("marginal", "conditional"):
                about = {
                    "attribution": attribution,
                    "noise": noise,
                    "kind": kind,
                    "planted": str(each.shapes),
                }
                rows.append(about | outcome(each, results, attribution))
    frame = pd.DataFrame(rows).set_index(["attribution", "noise", "kind", "planted"]).astype(float)
    frame["least share"] = frame["share"]
    how = dict.fromkeys(frame, "mean") | {"least share": "min"}
    print(f"{len(frame) // 2} studies")
    for levels in (["attribution", "noise", "kind"], ["attribution", "noise"]):
        print(frame.groupby(levels).agg(how).round(3).to_string(), end="\n\n")
    print(frame.loc["marginal"].nsmallest(4, "share").round(2).to_string())
    print(frame.loc["marginal"].nsmallest(4, "covered").round(2).to_string())


def factors() -> None:
    """Compare directions wherever both the factor and the feature that it moves have one."""
    asked = {
        "miner": ["inductive", "inductive-infrequent", "split"],
        "metric": ["fitness", "precision", "size"],
    }
    caused = []
    for factor, (feature, sign, values) in MOVED.items():
        found = run_study(
            kind="factors",
            factors={factor: values},
            miners=asked["miner"],
            metrics=asked["metric"],
            replicates=150,
            progress=False,
        ).findings()
        caused.append(
            found.assign(feature=feature, caused=sign * found["trend"].map({"rises": 1, "falls": -1}))
        )
    causes = pd.concat(caused)[["miner", "metric", "feature", "caused"]].dropna()
    real = Results(shipped())
    marginal = real.findings(attribution="marginal", **asked)
    plain = real.correlations(attribution="conditional", **asked)
    for name, signs in {
        "marginal": marginal.assign(sign=marginal["trend"].map({"rises": 1, "falls": -1})),
        "conditional, unchecked": plain.assign(sign=np.sign(plain["rho"]).where(plain["significant"])),
    }.items():
        both = causes.merge(signs).dropna(subset="sign")
        agree = both["sign"] == both["caused"]
        print(f"{name}: {agree.sum()} of {len(both)} signs agree; the factors have {len(causes)}")
        print(
            both.loc[
                ~agree, ["miner", "metric", "feature", "caused", "share" if "share" in both else "rho"]
            ].to_string()
        )


if __name__ == "__main__":
    {"planted": planted, "factors": factors}[sys.argv[1]](*map(int, sys.argv[2:]))
