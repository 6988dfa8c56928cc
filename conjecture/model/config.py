"""The configuration of a model and of a training run, with defaults derived from the budget."""

import math
from dataclasses import dataclass

from conjecture.errors import InputError
from conjecture.model.optimizer_spec import OptimizerSpec
from conjecture.model.window_layout import WindowLayout

DEFAULT_MINUTES = 5.0
POSITION_ENCODINGS = ("learned", "sinusoidal", "rotary", "relative", "none")
MAX_DROPOUT = 0.9
MAX_BEAM = 1024
MAX_BATCH_SIZE = 2**20
# Sustained training throughput on small transformers, in FLOP/s. Model sizes are derived from these
# constants, not from a timing, so that a command gives the same model every time.
_DEVICE_FLOPS = {"cpu": 1.5e11, "cuda": 6e13, "mps": 5e11}  # that of MPS is an estimate
_EXAMPLES_PER_PARAMETER = 2.0
_TYPICAL_LENGTH = 18  # of a source or a target, in tokens
# The width, and the number of layers in each of the encoder and the decoder.
_SIZES = ((32, 1), (64, 2), (96, 2), (128, 2), (128, 3), (192, 3), (256, 4), (384, 6), (512, 8))


def check_range(option: str, value: float | None, low: float, high: float = math.inf) -> None:
    """Raise InputError naming `--option` unless `value` is None, or finite and in [low, high]."""
    if value is not None and not (low <= value <= high and value != math.inf):
        limit = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise InputError(f"--{option} is {value}. Give a number {limit}.")


def _check_positions(positions: str | None) -> None:
    if positions not in (None, *POSITION_ENCODINGS):
        raise InputError(f"--positions is `{positions}`. Use {', '.join(POSITION_ENCODINGS)}.")


@dataclass(frozen=True)
class Architecture:
    """The dimensions of a transformer."""

    width: int
    encoder_layers: int
    decoder_layers: int  # if 0, the output projection reads the mean of the encoder's output
    attention_heads: int | None = None  # None is derived from `width`
    positions: str | None = None  # one of POSITION_ENCODINGS; None is `learned`
    windows: WindowLayout | None = None  # None embeds each source position by itself

    def __post_init__(self) -> None:
        _check_positions(self.positions)
        if not (16 <= self.width <= 4096 and self.width % 16 == 0):
            raise InputError(f"width must be a multiple of 16 in [16, 4096], got {self.width}.")
        if not 1 <= self.encoder_layers <= 64:
            raise InputError(f"encoder_layers must be in [1, 64], got {self.encoder_layers}.")
        if not 0 <= self.decoder_layers <= 64:
            raise InputError(f"decoder_layers must be in [0, 64], got {self.decoder_layers}.")
        if self.head_count < 1 or self.width % self.head_count:
            raise InputError(
                f"{self.head_count} heads do not divide the width, {self.width}. Change either."
            )

    @property
    def head_count(self) -> int:
        return self.attention_heads or math.gcd(self.width // 8, 4 if self.width < 256 else 8)

    @property
    def is_rotary(self) -> bool:
        return self.positions in ("rotary", "relative")

    @property
    def has_attention(self) -> bool:
        """Whether the layers attend. With one source position, they are feed-forward only."""
        return not self.windows or self.windows.position_count > 1

    @property
    def parameter_count(self) -> int:
        """The number of weights in the layers' matrices. Embeddings and norms are excluded."""
        feed_forward, attention = 6 if self.windows else 8, 4 * self.has_attention
        return self.width**2 * (
            (feed_forward + attention) * self.encoder_layers
            + (feed_forward + 2 * attention) * self.decoder_layers
        )


@dataclass(frozen=True)
class Hyperparameters:
    """Initialization and optimizer constants. The defaults suit many features per position."""

    feature_init_std: float = 0.1  # of the source embeddings
    output_init_scale: float = 0.1  # of each residual branch's output, and of the logits
    adamw_rate_factor: float = 1  # AdamW's learning rate divided by Muon's
    momentum: float = 0.95  # of Muon


@dataclass(frozen=True)
class TrainConfig:
    """A run ends after `minutes` or `examples`, whichever is first. None selects a default."""

    minutes: float | None = None
    examples: int | None = None
    width: int | None = None
    layers: int | None = None
    batch: int | None = None  # examples per step
    rate: float = 0.003  # the peak learning rate
    seed: int = 0
    device: str | None = None
    threads: int | None = None
    start: str | None = None  # a model directory that supplies the initial weights and architecture
    validations: int = 5
    checkpoint_seconds: float = 60
    decoder_layers: int | None = None  # None equals `layers`
    heads: int | None = None
    optimizer: str | None = None  # the text of an OptimizerSpec; None is Muon on a budget schedule
    clip: float | None = None  # the maximum gradient norm; None is 1, and 0 disables clipping
    hyperparameters: Hyperparameters | None = None
    positions: str | None = None  # as in Architecture
    dropout: float | None = None  # of each residual branch's output
    extend: bool = False  # whether to continue the checkpoint's run with this larger budget
    tensorboard: bool = False  # whether to write event files
    windows: WindowLayout | None = None  # as in Architecture
    weight_decay: float | None = None  # of Muon and its AdamW; None gives each its own default

    def __post_init__(self) -> None:
        positive_options = {
            "minutes": self.minutes,
            "examples": self.examples,
            "width": self.width,
            "layers": self.layers,
            "batch": self.batch,
            "rate": self.rate,
            "threads": self.threads,
        }
        for name, value in positive_options.items():
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name} is {value}. Give a positive number.")
        check_range("heads", self.heads, 1)
        _check_positions(self.positions)
        check_range("dropout", self.dropout, 0, MAX_DROPOUT)
        check_range("clip", self.clip, 0)
        check_range("batch", self.batch, 1, MAX_BATCH_SIZE)
        if self.optimizer:
            OptimizerSpec.parse(self.optimizer)
        if not 0 <= self.seed < 2**63:
            raise InputError(f"--seed is {self.seed}. Give an integer in [0, 2^63).")
        if self.device not in (None, *_DEVICE_FLOPS):
            raise InputError(f"--device is `{self.device}`. Use cpu, cuda or mps.")

    @property
    def budget_seconds(self) -> float:
        return 60 * (self.minutes or (math.inf if self.examples else DEFAULT_MINUTES))

    def compute_budget_fraction(self, seconds: float, example_count: int) -> float:
        """Return the fraction of the budget, at most 1, that these totals have used."""
        example_fraction = example_count / self.examples if self.examples else 0
        return min(1, max(example_fraction, seconds / self.budget_seconds))

    def estimate_example_count(self, architecture: Architecture, device: str) -> float:
        """Return about how many examples `architecture` trains on within the budget."""
        # Training costs 6 FLOPs per parameter and token, and a token passes through half the model.
        example_flops = 6 * _TYPICAL_LENGTH * architecture.parameter_count / 2
        count = self.budget_seconds * _DEVICE_FLOPS[device] / example_flops
        return min(count, self.examples or math.inf)

    def choose_architecture(self, device: str) -> Architecture:
        """Return the largest model that gets enough examples per parameter. Set fields override."""
        sizes = [Architecture(width, layers, layers) for width, layers in _SIZES]
        trainable_sizes = [
            size
            for size in sizes
            if self.estimate_example_count(size, device)
            >= _EXAMPLES_PER_PARAMETER * size.parameter_count
        ]
        size = trainable_sizes[-1] if trainable_sizes else sizes[0]
        layers = self.layers or size.encoder_layers
        decoder_layers = layers if self.decoder_layers is None else self.decoder_layers
        width = self.width or size.width
        return Architecture(width, layers, decoder_layers, self.heads, self.positions, self.windows)

    def choose_batch_size(self, architecture: Architecture, device: str) -> int:
        """Return `batch`, or a power of 2 that grows as the square root of the example count."""
        ideal_size = math.sqrt(self.estimate_example_count(architecture, device)) / 8
        return self.batch or min(2 ** round(math.log2(max(ideal_size, 32))), 4096)
