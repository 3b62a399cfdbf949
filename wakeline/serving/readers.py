"""An index, open for queries while this or another process may be writing it. Safe to use from many threads."""

import hashlib
from collections.abc import Hashable
from functools import cached_property
from typing import Any

from wakeline.config import Config
from wakeline.domain.recent import Recent
from wakeline.index.folder import IndexFolder
from wakeline.index.frames import Frames
from wakeline.index.text.view import TextReader
from wakeline.ranking.ranker import Ranker
from wakeline.serving.side_views import SideViews
from wakeline.text.models import Models

_SUMMARIES_KEPT = 2000


class Readers:
    def __init__(self, folder: IndexFolder, config: Config, models: Models) -> None:
        folder.manifest()
        self.folder, self.config, self.models = folder, config, models
        self.text = TextReader(folder.text)
        self.frames = Frames(folder, config.rules())
        self.ranker = Ranker(folder, config, models)
        self.side_views = SideViews(config, models, self.frames, self.text, self.ranker)
        self.summaries: Recent[Hashable, Any] = Recent(_SUMMARIES_KEPT)
        """The describe tool's samples and phrases."""

    @cached_property
    def cursor_key(self) -> bytes:
        """The same in every process that serves this log, and not known to the holder of a token."""
        (first,) = self.frames.log.take([1])
        secrets = sorted(token.secret.get_secret_value() for token in self.config.tokens.values())
        return hashlib.sha256(repr([self.folder.id(), first.logged_at, secrets]).encode()).digest()
