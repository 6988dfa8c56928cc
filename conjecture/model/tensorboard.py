"""TensorBoard event files of a training run. The step axis counts examples."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from conjecture.errors import InputError

LOG_DIRECTORY = "tensorboard"


class TensorBoardLog:
    """Writes scalars under `output_directory`, replacing any logged after `example_count`."""

    def __init__(self, output_directory: Path, example_count: int) -> None:
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:
            raise InputError(
                "--tensorboard needs a package. Run `pip install tensorboard`."
            ) from None
        self._writer = SummaryWriter(output_directory / LOG_DIRECTORY, purge_step=example_count + 1)

    def write_scalars(self, group: str, scalars: Mapping[str, Any], example_count: int) -> None:
        """Log the numbers among `scalars` as `group/name`."""
        for name, value in scalars.items():
            if isinstance(value, int | float):
                self._writer.add_scalar(f"{group}/{name}", value, example_count)

    def close(self) -> None:
        self._writer.close()
