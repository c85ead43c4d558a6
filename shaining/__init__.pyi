"""The names of the package, for type checkers and for `lazy_loader`."""

from .api import evaluate as evaluate
from .api import explain as explain
from .api import extend_study as extend_study
from .api import run_study as run_study
from .api.advice import advise as advise
from .api.deviations import find_deviations as find_deviations
from .api.join import join_study as join_study
from .api.join import plan_join as plan_join
from .api.join import remove_miners as remove_miners
from .api.log_features import compute_features as compute_features
from .archive import load_paper as load_paper
from .archive import load_real_life as load_real_life
from .archive import load_study as load_study
from .archive import save_study as save_study
from .client import Client as Client
from .errors import InputError as InputError
from .features import Feature as Feature
from .logs import Log as Log
from .logs.filtering import filter_log as filter_log
from .logs.reading import read_log as read_log
from .metrics import Metric as Metric
from .miners import Miner as Miner
from .miners import Parameter as Parameter
from .miners.command import command_miner as command_miner
from .models.files import read_model as read_model
from .results import Results as Results
from .specs.estimates import Estimate as Estimate
from .studies.factors import list_factors as list_factors

__version__: str
