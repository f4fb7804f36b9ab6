"""Holes that are missing because their values are low or high.

`evidence` tests for that. `model` describes the complete data, `curve` the chance that a value is seen, and `holes`
draws the missing values from both. `chain` takes those steps in turn from a `start`, `sampling` runs it to give a
`posterior`, and `solver` is the door onto it all.
"""
