"""Help for your own tests: record outcomes, replay captured answers, and probe a parser."""

from parsewatch._fixtures import Fixture
from parsewatch.testing._probe import Probe, probe
from parsewatch.testing._recording import Recording, recording
from parsewatch.testing._replay import Replay, fixtures, replay

__all__ = ["Fixture", "Probe", "Recording", "Replay", "fixtures", "probe", "recording", "replay"]
