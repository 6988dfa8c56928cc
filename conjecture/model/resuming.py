"""The settings that a run takes from its checkpoint, when they are not given."""

from dataclasses import replace
from pathlib import Path

from conjecture.errors import InputError
from conjecture.model import checkpoint
from conjecture.model.config import Architecture, TrainConfig
from conjecture.model.devices import choose_device
from conjecture.model.serialization import deserialize_fields

# The stored settings that depend on the budget, and so may differ when a run is extended.
BUDGET_SETTINGS = ("minutes", "examples", "width", "layers", "decoder_layers")


def inherit_settings(config: TrainConfig, checkpoint_path: Path) -> TrainConfig:
    """Return `config` with the unset sizes of the run to extend, if `config.extend` is set.

    A run that began on a CPU stays there, even if the default device is MPS.
    """
    if not checkpoint_path.is_file():
        if config.extend:
            raise InputError(f"{checkpoint_path.parent} holds no run to extend. Omit --extend.")
        return config
    defaults_to_mps = not config.device and choose_device() == "mps"
    if not (config.extend or defaults_to_mps):
        return config
    fix = "Choose another output directory to start a new run."
    _, header = checkpoint.read_tensors(checkpoint_path, fix)
    try:
        settings = header["settings"]
        if defaults_to_mps and settings["device"] == "cpu":
            config = replace(config, device="cpu")
        if not config.extend:
            return config
        architecture = deserialize_fields(Architecture, header["architecture"])
        progress = header["progress"]
        is_spent = config.compute_budget_fraction(progress["seconds"], progress["examples"]) >= 1
        if is_spent and (config.minutes, config.examples) != (
            settings["minutes"],
            settings["examples"],
        ):
            raise InputError(
                f"{checkpoint_path.parent} has trained for {progress['seconds'] / 60:.3g} minutes "
                f"on {progress['examples']:,} examples. Give a larger total budget."
            )
        has_decoder_layers = config.decoder_layers is not None
        return replace(
            config,
            width=config.width or architecture.width,
            layers=config.layers or architecture.encoder_layers,
            decoder_layers=config.decoder_layers
            if has_decoder_layers
            else architecture.decoder_layers,
            batch=config.batch or settings["batch"],
        )
    except KeyError, TypeError:
        raise InputError(f"{checkpoint_path}: the header is damaged. {fix}") from None
