"""A module a contender. Each has a `Contender`, which extends `base.Runner`."""
