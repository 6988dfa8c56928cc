"""The transformer that all subjects share, with its decoding, training and storage.

It operates on token ids only. A subject supplies the mathematics by implementing `task.Task` or
`task.ArrayTask`. These modules do not import torch: `clock`, `config`, `corpus`, `distributed`,
`optimizer_spec`, `progress`, `serialization`, `signals` and `task`.
"""
