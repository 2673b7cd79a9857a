"""The quiet signals. None of them raises: bad input is counted, logged once and left out."""
