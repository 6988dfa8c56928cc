"""The complete application. Importing a command's module registers the command."""

from conjecture.cli import (  # noqa: F401
    amplitudes,
    arithmetic,
    embeddings,
    generation,
    learning,
    reports,
    serving,
    training,
)
from conjecture.cli.app import app

__all__ = ["app"]
