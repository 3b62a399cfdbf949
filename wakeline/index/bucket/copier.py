"""A replica's follower, whose log and vectors come from the bucket."""

import time

from wakeline.domain.errors import WakelineError
from wakeline.domain.rules import Rules
from wakeline.index.bucket import joining
from wakeline.index.bucket.log_copy import LogCopy
from wakeline.index.bucket.state import State
from wakeline.index.bucket.store import Bucket
from wakeline.index.bucket.vectors import VectorCopy, drop_other_models
from wakeline.index.folder import IndexFolder
from wakeline.index.generations import Generation
from wakeline.index.log.keeper import LogKeeper
from wakeline.index.text.view import TextWriter
from wakeline.index.vectors.view import model_folder

_AGAIN_SECONDS = 0.5


class Copier(LogKeeper):
    """One thread copies the log, and one the vectors. A failure of the bucket is shown, and tried again."""

    def __init__(self, folder: IndexFolder, rules: Rules, bucket: Bucket, keep_seconds: float | None) -> None:
        self._bucket, self._copy, self.keep_seconds = bucket, LogCopy(folder, bucket), keep_seconds
        super().__init__(folder, rules, keep_seconds)
        self._vectors: VectorCopy | None = None
        self.model, self.has_vectors = folder.manifest().model, False
        self.log_fault: str | None = None
        self.vector_fault: str | None = None

    def copy_log(self, state: State) -> None:
        if self.backlog >= 1:
            return
        try:
            joining.require_not_ahead(self.folder, self._bucket.url, self._copy.head, state)
            self._care.appends += self._copy.advance(state.log, self._tidying)
            self.log_fault = None
        except WakelineError as error:
            self.log_fault = str(error)
            if self._copy.log.head() != self._copy.head or self._copy.log.trimmed().underway:
                raise  # The local append is in doubt.
            time.sleep(_AGAIN_SECONDS)
        while self.head < self._copy.head and self.advance():
            pass

    def copy_vectors(self, state: State, text: TextWriter) -> None:
        """Queries go on with the old model until the new one's vectors are here."""
        folder = model_folder(self.folder, state.model) if state.model else None
        try:
            if folder and (shared := state.vectors):
                copy = self._vectors
                if copy is None or copy.folder != folder or not copy.fits(shared):
                    copy = self._vectors = VectorCopy(folder, self._bucket, shared)
                copy.fetch(shared)
                copy.match(text.snapshot)
                if copy.view.is_untidy:
                    copy.view.tidy()
            else:
                self._vectors = None
            self.vector_fault = None
        except WakelineError as error:
            self.vector_fault = str(error)
            time.sleep(_AGAIN_SECONDS)
            return
        if state.model != self.model and not isinstance(self.folder, Generation):
            self.folder.remember(state.model)
        drop_other_models(self.folder, folder if state.vectors else None)
        self.model, self.has_vectors = state.model, True
