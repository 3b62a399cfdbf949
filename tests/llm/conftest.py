import itertools
import threading

import pytest

import wakeline
from tests.llm.endpoint import Endpoint
from tests.memory.conftest import InBank
from tests.program import Program

_banks = itertools.count()


@pytest.fixture(scope="package")
def llm():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="package")
def home(tmp_path_factory, llm):
    with Program(tmp_path_factory.mktemp("llm")) as program:
        program.configure(f"{llm.config}extract = true\ninput_chars = 6000\n")
        program.url = str(program.start("run", "pushed", "--model", "none").http.base_url)
        yield program


@pytest.fixture
def bank(home, llm):
    llm.says(500)
    with wakeline.connect(home.url) as client:
        yield InBank(client, f"bank{next(_banks)}")


@pytest.fixture(scope="package")
def without_llm(home):
    """A client of the same index, in this process."""
    (config := home.folder / "plain.toml").write_text("")
    with wakeline.open(home.index, config=config) as client:
        yield client
