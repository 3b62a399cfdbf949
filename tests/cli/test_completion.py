"""Completion, by pressing Tab in real shells."""

import pytest

from tests.cli.terminal import Terminal
from tests.servers import install

pytestmark = pytest.mark.slow
SHELLS = {
    "bash": (["bash", "--norc"], 'eval "$(wakeline completion bash)"'),
    "zsh": (["zsh", "-f"], 'autoload compinit; compinit -uD; eval "$(wakeline completion zsh)"'),
    "fish": (["fish", "--no-config", "--features", "no-query-term"], "wakeline completion fish | source"),
}


@pytest.mark.servers
@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_names_and_files(shop, tmp_path, shell):
    install.shell(shell)
    (tmp_path / "other.toml").write_text(f'index = "{shop.index}"\n[sources.warehouse]\nurl = "${{UNSET}}"')
    command, setup = SHELLS[shell]
    with Terminal(command, tmp_path, columns=300, HOME=str(tmp_path)) as terminal:
        terminal.type(f"{setup}\n")
        for keys, line in [
            ("sta\t--wa\t", "status --watch"),
            ("verify --config oth\tware\t", "verify --config other.toml warehouse"),
            ("export --config other.toml shop.public.pr\t", "export --config other.toml shop.public.products"),
            (f"search x --index {shop.index} --collection 상\t", f"search x --index {shop.index} --collection 상품"),
        ]:
            terminal.type(f"wakeline {keys}\x01echo said \n")  # Ctrl-A goes to the line's start.
            terminal.expect(f"(?<!echo )said wakeline {line}\n")


def test_completing_loads_nothing_heavy_and_offers_only_plain_names(shop, program, monkeypatch):
    program.configure('[sources.good]\n[sources."$(touch x)"]\n[sources."two words"]')
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    monkeypatch.setenv("_WAKELINE_COMPLETE", "complete_bash")

    def completed(line):
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
        done = program()
        assert not {each.rpartition("|")[2].strip() for each in done.stderr.splitlines()} & {
            "lancedb",
            "wakeline.config",
        }
        return done.stdout.splitlines()

    assert completed("wakeline sync") == ["good"]
    assert completed("wakeline export") == [""]
    assert len(completed(f"wakeline export --index {shop.index}")) == 3
