"""The stored form of task options."""

from dataclasses import asdict

import pytest

from conjecture.arithmetic.config import TaskConfig


def test_task_config_stores_each_option_under_its_flag_name():
    config = TaskConfig(base=7, minint=2, maxint=9, dim1=3, layout="int2int")
    assert config.to_json() == asdict(config)
    assert TaskConfig.from_json(config.to_json()) == config
    with pytest.raises(KeyError, match="extra"):
        TaskConfig.from_json(config.to_json() | {"extra": 1})
