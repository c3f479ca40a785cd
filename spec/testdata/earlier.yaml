# The earlier version of every-key.yaml.
machine: m
initial: old
states: {old: }
