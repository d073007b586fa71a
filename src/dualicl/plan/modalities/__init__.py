"""Numbers and text. A world's `modality` picks one, and planning asks it all that differs."""

from dualicl.core.modality import ModalityName
from dualicl.plan.modalities.base import Modality
from dualicl.plan.modalities.numbers import Numbers
from dualicl.plan.modalities.text import Text

MODALITIES: dict[ModalityName, Modality] = {each.name: each for each in (Numbers(), Text())}
