"""The summary of each step, from its exported samples."""
