"""The real mpi4py, which on MPICH calls MPI 4's large-count forms."""

import json
import os
import sysconfig

import pytest
from support.card import XFERPROF, Trace, execute, python_host


def on_open_mpi(_):
    options = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    return ["mpirun.openmpi", *options], {"MPI4PY_MPIABI": "openmpi"}


def on_mpich(folder):
    # mpi4py's wheel asks for MPICH by the name that it has outside Debian.
    (folder / "libmpi.so.12").symlink_to(f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/libmpich.so.12")
    variables = {"MPI4PY_MPIABI": "mpich", "LD_LIBRARY_PATH": str(folder), "UCX_TLS": "self,sm"}
    return ["mpiexec.hydra", "-launcher", "fork", "-hosts", "localhost"], variables


@pytest.mark.parametrize("library, start", [("Open MPI", on_open_mpi), ("MPICH", on_mpich)])
def test_every_call_has_its_true_bytes(tmp_path, library, start):
    launcher, variables = start(tmp_path)
    recorded = [XFERPROF, "run", "--quiet", "-o", "%r.db", "--", *python_host("mpi4py_calls.py")]
    execute([*launcher, "-n", "2", *recorded], cwd=tmp_path, env={**os.environ, **variables})
    for rank in (0, 1):
        truth, trace = json.loads((tmp_path / f"{rank}.json").read_text()), Trace(tmp_path / f"{rank}.db")
        assert truth["library"] == library
        assert [list(call) for call in trace.rows("select name, bytes from calls order by id")] == truth[
            "calls"
        ]
        assert trace.column("select distinct file from calls") == [str(python_host("mpi4py_calls.py")[1])]
