"""A miner and metrics whose values are plain to work out."""


def identity(log):
    return log


def mined_events(run):
    return run.output.n_events


def scored_events(run):
    return run.log.n_events


def mean_length(run):
    return run.output.n_events / run.output.n_cases


def broken(log):
    raise KeyError("no such column")
