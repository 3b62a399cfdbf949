"""How a view that cannot be read is reported, by its writer and its readers alike."""

from wakeline.domain.errors import Unavailable


class DamagedView(Unavailable):
    """Opening the index for writing mends it."""

    def __init__(self, name: str) -> None:
        remedy = "A running `wakeline sync` or `run` makes it again from the log, or else the next one does."
        super().__init__(f"The index's {name} view is missing or damaged.", remedy)
