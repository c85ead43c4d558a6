"""The sizes past which a spec is refused, before anything is allocated."""

MAX_COALITIONS = 1_000_000
MAX_PLAYERS = 12
MAX_FEATURES = 64
# A study of activities: its players, past which the rarest activities are one, and its coalitions.
MAX_ACTIVITY_PLAYERS = 60
MAX_DRAWN_COALITIONS = 50_000
MAX_VALUES = 1_000
MAX_BINS = 100
MAX_REPLICATES = 1_000
MAX_MINERS = 32
MAX_ADVICE_TRIALS = 2_000
# Coalitions times replicates: the logs that a study may have to assign.
MAX_ASSIGNMENTS = 5_000_000
# Games times their sub-coalitions.
MAX_GAME_CELLS = 20_000_000
# Coalitions, or logs, times miners times metrics. The paper's study has 1.2 million.
MAX_UTILITIES = 30_000_000
# Pairs of a base log and a coalition that it counts for.
MAX_MEMBERSHIPS = 20_000_000
MAX_BASE_SAMPLE = 100_000
# The logs of a study of factors, which has one for each coalition and replicate.
MAX_VARIED_LOGS = 500_000
# The size of a number in a table or from an external miner, so that squares and sums stay finite.
MAX_NUMBER = 1e100
MAX_DRAWS = 1_000_000_000
MAX_GENERATED_TRACES = 200_000
MAX_GENERATED_ACTIVITIES = 1_000
# A draw that nested loops take past this many events is drawn again.
MAX_GENERATED_EVENTS = 20_000_000
# A model file: its bytes, its nodes, its arcs or flows, and the tokens in a place or on an arc.
MAX_MODEL_BYTES = 20_000_000
MAX_MODEL_NODES = 5_000
MAX_MODEL_ARCS = 50_000
MAX_MODEL_TOKENS = 100
# The markings of a BPMN process whose parallel branches are interrupted.
MAX_MODEL_STATES = 50_000
# The transitions in the net of a diagram whose inclusive gateways do not come in pairs.
MAX_INCLUSIVE_TRANSITIONS = 50_000
