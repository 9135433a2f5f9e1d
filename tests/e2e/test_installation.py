"""What `cmake --install` gives, after it was moved: the man page, the completions and the CMake package."""

import os
import re

import pytest
from support.card import BUILD, ROOT, Trace, execute, xferprof


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    execute(["cmake", "--install", BUILD, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def options_of_verbs():
    verbs = re.findall(r"^  (\w+) ", xferprof("--help").stdout.split("Commands:")[1], re.MULTILINE)
    assert {"run", "query", "doctor"} <= set(verbs)
    listed = {
        verb: re.findall(r"^  (-[-\w,]+)", xferprof(verb, "--help").stdout, re.MULTILINE) for verb in verbs
    }
    return {verb: set(",".join(names).split(",")) - {"-h", "--help"} for verb, names in listed.items()}


def test_the_man_page_has_every_command_and_option(prefix, options_of_verbs):
    page = execute(
        ["man", "--warnings", "-l", prefix / "share/man/man1/xferprof.1"],
        env={**os.environ, "MANWIDTH": "200", "LC_ALL": "C"},
    )
    assert page.stderr == ""
    sections = dict(
        re.findall(r"^   xferprof (\w+)(.*?)(?=^ {0,3}\S)", page.stdout, re.MULTILINE | re.DOTALL)
    )
    assert set(sections) == set(options_of_verbs)
    for verb, options in options_of_verbs.items():
        assert options <= set(re.findall(r"-[-\w]+", sections[verb])), verb


def test_bash_completes_commands_options_and_their_values(prefix, options_of_verbs):
    def offered(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _xferprof; echo "${COMPREPLY[@]}"'
        return set(
            execute(
                [
                    "bash",
                    "-c",
                    script,
                    prefix / "share/bash-completion/completions/xferprof",
                    "xferprof",
                    *words,
                ]
            ).stdout.split()
        )

    assert offered("") == {*options_of_verbs, "--help", "--version"}
    for verb, options in options_of_verbs.items():
        assert offered(verb, "-") == {*options, "--help"}
    assert offered("query", "t.db", "--format", "") == {"table", "csv", "json"}
    assert offered("query", "t.db", "--named", "over") == {"overlap", "overlap_sweep"}
    assert "mpirun" in offered("run", "--", "mpiru")
    assert offered("run", "--", "./host", "--f") == set()


def test_zsh_completes_in_a_real_shell(prefix, tmp_path):
    script = """
        zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell 'fpath=("$FUNCTIONS" $fpath); autoload compinit; compinit -u -D; xferprof() { print "got:${*}:end" }'
        zpty -w shell $'xferprof que\\t--nam\\texposed_tr\\t--format js\\t'
        zpty -r shell seen '*got:q*:end*'; print -r -- $seen"""
    environment = {**os.environ, "FUNCTIONS": str(prefix / "share/zsh/site-functions"), "TERM": "dumb"}
    assert (
        "got:query --named exposed_transfers --format json:end"
        in execute(["zsh", "-f", "-c", script], cwd=tmp_path, env=environment, timeout=60).stdout
    )


def test_another_project_finds_the_annotation_header(prefix, tmp_path):
    execute(
        [
            "cmake",
            "-S",
            ROOT / "tests/package/consumer",
            "-B",
            tmp_path,
            "-G",
            "Ninja",
            f"-DCMAKE_PREFIX_PATH={prefix}",
        ]
    )
    execute(["cmake", "--build", tmp_path])
    execute([tmp_path / "consumer"])
    execute([prefix / "bin/xferprof", "run", "-o", tmp_path / "trace.db", "--", tmp_path / "consumer"])
    assert Trace(tmp_path / "trace.db").column("select name from ranges") == ["frame"]
