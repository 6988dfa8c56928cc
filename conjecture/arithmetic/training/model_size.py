"""Choosing the model size, batch size and learning rate from the budget and example length.

Examples are unlimited, so a small model that sees many of them does best, and an encoder layer
gains more accuracy than a decoder layer.
"""

import math
from dataclasses import replace

from conjecture.model.config import Architecture, Hyperparameters, TrainConfig

VALIDATION_COUNT = 40  # in a run: enough to show the steps of a learning curve
# A position holds one token, whose vector must be large enough to be noticed from the first step.
HYPERPARAMETERS = Hyperparameters(
    feature_init_std=1, output_init_scale=0.5, adamw_rate_factor=3, momentum=0.7
)
# Fixed, so that a command gives the same model every time. That of MPS is an estimate.
_FLOPS = {"cpu": 3e10, "cuda": 2e13, "mps": 1e11}
_LEARNING_RATE_SCALE = 0.8  # the learning rate is this divided by the width
_MIN_TOKENS_PER_STEP = 1024  # with fewer, a step is mostly overhead
# The largest architecture that the budget can train on this many examples is chosen.
_MIN_EXAMPLES_BY_ARCHITECTURE = {
    Architecture(32, 1, 1): 0,
    Architecture(48, 2, 1): 100_000,
    Architecture(64, 2, 1): 600_000,
    Architecture(96, 3, 2): 4_000_000,
    Architecture(128, 4, 2): 10_000_000,
    Architecture(256, 4, 4): 50_000_000,
}
# With windows, the tables' learning rate is that of layers of _REFERENCE_WIDTH. With a higher one,
# the noise in a classifier's tables stalls the learning of parities.
_REFERENCE_WIDTH = 64
_WINDOW_HYPERPARAMETERS = Hyperparameters(feature_init_std=0.2, output_init_scale=0.5, momentum=0.8)
# For many predictions a step: a decoder with no attention, or large batches from a file.
_LOW_NOISE_HYPERPARAMETERS = replace(
    _WINDOW_HYPERPARAMETERS, feature_init_std=0.1, adamw_rate_factor=4
)
_MIN_LOW_NOISE_BATCH_SIZE = 512
_DECAY_EPOCHS = 15
_MAX_WEIGHT_DECAY = 1
_MIN_EXAMPLES_BY_WINDOW_SIZE = {  # the width, and the number of layers in the deeper stack
    (32, 2): 0,
    (64, 2): 200_000,
    (96, 2): 800_000,
    (128, 3): 2_000_000,
    (192, 3): 10_000_000,
    (256, 4): 30_000_000,
}


def _complete_window_config(
    config: TrainConfig, target_length: int, learning_rate: float | None, device: str
) -> TrainConfig:
    """Like `complete_train_config`, for a `config` that has windows."""
    layout = config.windows
    assert layout

    def build_architecture(width: int, layers: int) -> Architecture:
        # With one position, an encoder layer runs once and a decoder layer once for each digit.
        encoder_layers, decoder_layers = layers, layers - 1
        if target_length > 1 and layout.position_count == 1:
            encoder_layers, decoder_layers = layers - 1, layers
        decoder_layers = (config.layers or decoder_layers) if target_length > 1 else 0
        return Architecture(
            config.width or width,
            config.layers or encoder_layers,
            decoder_layers if config.decoder_layers is None else config.decoder_layers,
            windows=layout,
        )

    def estimate_example_count(architecture: Architecture) -> float:
        encoder_size = replace(architecture, decoder_layers=0).parameter_count
        decoder_size = architecture.parameter_count - encoder_size
        step_count = min(target_length, layout.field_length * layout.field_count) + 1
        flops_per_example = 6 * (layout.position_count * encoder_size + step_count * decoder_size)
        return min(
            config.budget_seconds * _FLOPS[device] / flops_per_example, config.examples or math.inf
        )

    architecture = [
        build_architecture(*size)
        for size, min_examples in _MIN_EXAMPLES_BY_WINDOW_SIZE.items()
        if estimate_example_count(build_architecture(*size)) >= min_examples
    ][-1]
    example_count = estimate_example_count(architecture)
    batch_size = max(math.sqrt(example_count) / 2, min(256, example_count / 256), 64)
    rate_divisor = max(architecture.width, _REFERENCE_WIDTH)
    hyperparameters = replace(
        _WINDOW_HYPERPARAMETERS, adamw_rate_factor=rate_divisor / _REFERENCE_WIDTH
    )
    if architecture.decoder_layers and not architecture.has_attention:
        hyperparameters = _LOW_NOISE_HYPERPARAMETERS
    return replace(
        config,
        width=architecture.width,
        layers=architecture.encoder_layers,
        decoder_layers=architecture.decoder_layers,
        batch=config.batch or min(2 ** round(math.log2(batch_size)), 4096),
        rate=learning_rate or _LEARNING_RATE_SCALE / rate_divisor,
        validations=VALIDATION_COUNT,
        hyperparameters=hyperparameters,
    )


def adapt_to_training_file(config: TrainConfig, example_count: int) -> TrainConfig:
    """Return the completed `config`, which has windows, for a file of `example_count` examples.

    Weight decay has a time constant of _DECAY_EPOCHS, or the tables would memorize the examples.
    """
    assert config.batch
    weight_decay = config.batch / (config.rate * example_count * _DECAY_EPOCHS)
    if config.batch >= _MIN_LOW_NOISE_BATCH_SIZE:
        config = replace(config, hyperparameters=_LOW_NOISE_HYPERPARAMETERS)
    return replace(config, weight_decay=min(weight_decay, _MAX_WEIGHT_DECAY))


def complete_train_config(
    config: TrainConfig, max_lengths: tuple[int, int], learning_rate: float | None, device: str
) -> TrainConfig:
    """Return `config` with its unset sizes filled in.

    `max_lengths` are the token counts of the longest input and output. If `learning_rate` is None,
    it is derived from the width.
    """
    if config.windows:
        return _complete_window_config(config, max_lengths[1], learning_rate, device)

    def estimate_example_count(architecture: Architecture) -> float:
        encoder_cost = max_lengths[0] * (
            12 * architecture.encoder_layers + 2 * architecture.decoder_layers
        )
        flops_per_example = (
            6
            * architecture.width**2
            * (encoder_cost + (max_lengths[1] + 1) * 14 * architecture.decoder_layers)
        )
        return min(
            config.budget_seconds * _FLOPS[device] / flops_per_example, config.examples or math.inf
        )

    architecture = [
        architecture
        for architecture, min_examples in _MIN_EXAMPLES_BY_ARCHITECTURE.items()
        if estimate_example_count(architecture) >= min_examples
    ][-1]
    width = config.width or architecture.width
    layers = config.layers or min(architecture.encoder_layers, max(max_lengths[0] - 1, 1))
    decoder_layers = config.decoder_layers
    if decoder_layers is None:
        decoder_layers = config.layers or architecture.decoder_layers
    example_count = estimate_example_count(Architecture(width, layers, decoder_layers))
    batch_size = max(
        math.sqrt(example_count) / 6,
        min(_MIN_TOKENS_PER_STEP / (sum(max_lengths) + 1), example_count / 256),
        64,
    )
    return replace(
        config,
        width=width,
        layers=layers,
        decoder_layers=decoder_layers,
        batch=config.batch or min(2 ** round(math.log2(batch_size)), 4096),
        rate=learning_rate or _LEARNING_RATE_SCALE / width,
        validations=VALIDATION_COUNT,
        hyperparameters=HYPERPARAMETERS,
    )
