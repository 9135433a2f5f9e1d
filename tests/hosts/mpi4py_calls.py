"""Two ranks make each kind of call. For each, a rank writes the bytes that its own arrays say to RANK.json."""

import json
import pickle
from pathlib import Path

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, other = world.rank, 1 - world.rank
expected = []


def ints(count):
    return np.zeros(count, "i4")


def made(name, data=None):
    expected.append([f"MPI_{name}", data.nbytes if isinstance(data, np.ndarray) else data])


def point_to_point():
    message, thing = ints(10), {"weights": list(range(100))}
    pickled = len(pickle.dumps(thing, MPI.pickle.PROTOCOL))
    status = MPI.Status()
    if rank == 0:
        for name in ("Send", "Ssend"):
            getattr(world, name)(message, other)
            made(name, message)
        world.send(thing, other)
        made("Send", pickled)
    else:
        world.Recv(ints(4000), MPI.ANY_SOURCE)
        made("Recv", message)
        world.Recv(ints(4000), other, status=status)
        made("Recv", status.Get_count(MPI.BYTE))
        assert world.recv(source=other) == thing
        made("Mprobe")
        made("Mrecv", pickled)
    world.Send(ints(1000), MPI.PROC_NULL)
    made("Send", 0)
    world.Recv(ints(1000), MPI.PROC_NULL)
    made("Recv", 0)
    # A shift along a line, at whose end a rank only receives.
    to, source = (other, MPI.PROC_NULL) if rank == 0 else (MPI.PROC_NULL, other)
    world.Sendrecv(ints(10 + rank), to, recvbuf=ints(50), source=source)
    made("Sendrecv", message)
    world.Sendrecv_replace(message, other, source=other)
    made("Sendrecv_replace", message)


def collectives():
    part, whole = ints(100), ints(200)
    world.Barrier()
    made("Barrier")
    world.Bcast(part)
    made("Bcast", part)
    for name in ("Reduce", "Allreduce", "Scan", "Exscan"):
        getattr(world, name)(part, ints(100))
        made(name, part)
    for name in ("Gather", "Allgather"):
        getattr(world, name)(part, whole)
        made(name, part)
    world.Scatter(whole if rank == 0 else None, part)
    made("Scatter", whole if rank == 0 else part)
    world.Alltoall(whole, ints(200))
    made("Alltoall", whole)
    world.Reduce_scatter_block(whole, part)
    made("Reduce_scatter_block", whole)


def uneven_collectives():
    counts = [3, 7]
    part, whole = ints(counts[rank]), ints(sum(counts))
    for name in ("Gatherv", "Allgatherv"):
        getattr(world, name)(part, [whole, counts])
        made(name, part)
    world.Allgatherv(MPI.IN_PLACE, [whole, counts])
    made("Allgatherv", part)
    world.Scatterv([whole, counts] if rank == 1 else None, part, root=1)
    made("Scatterv", whole if rank == 1 else part)
    world.Reduce_scatter(whole, part, counts)
    made("Reduce_scatter", whole)
    world.Alltoallv([whole, counts], [ints(2 * counts[rank]), [counts[rank]] * 2])
    made("Alltoallv", whole)
    types, mixed = [MPI.INT, MPI.DOUBLE], np.zeros(3 * 4 + 7 * 8, "u1")
    world.Alltoallw(
        [mixed, counts, [0, 12], types], [ints(50), [counts[rank]] * 2, [0, 96], [types[rank]] * 2]
    )
    made("Alltoallw", mixed)


point_to_point()
collectives()
uneven_collectives()
Path(f"{rank}.json").write_text(json.dumps({"library": MPI.get_vendor()[0], "calls": expected}))
