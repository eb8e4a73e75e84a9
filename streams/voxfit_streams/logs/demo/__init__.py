"""The made-up log of a general store, for the demo and for trying out advice on a known rate of drift."""
