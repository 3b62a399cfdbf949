"""One running index for the folder's tests, which keep apart by their banks."""

import itertools
from functools import partial

import pytest

import wakeline
from tests.program import Program

_banks = itertools.count()


class InBank:
    """A client whose every call is to one bank."""

    def __init__(self, client, name):
        self.client, self.name, self.collection = client, name, f"pushed.memory.{name}"

    def __getattr__(self, tool):
        return partial(getattr(self.client, tool), bank=self.name)

    def texts(self, query=None, **arguments):
        return [result.text for result in self.recall(query=query, **arguments).results]


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    with Program(tmp_path_factory.mktemp("memory")) as program:
        program.running = program.start("run", "pushed", "--model", "none")
        program.url = str(program.running.http.base_url)
        yield program


@pytest.fixture(scope="package")
def client(home):
    with wakeline.connect(home.url) as client:
        yield client


@pytest.fixture
def new_bank(client):
    return lambda: InBank(client, f"bank{next(_banks)}")


@pytest.fixture
def bank(new_bank):
    return new_bank()
