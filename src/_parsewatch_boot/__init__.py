"""The part of parsewatch that runs in every process under `parsewatch run`.

It stands outside the package, whose import takes a tenth of a second, and loads that only at the first model
request. So it imports nothing that Python has not loaded already, not even `typing`.
"""
