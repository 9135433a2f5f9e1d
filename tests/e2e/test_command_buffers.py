"""cl_khr_command_buffer, on PoCL."""

from itertools import pairwise

from support.card import host, pocl, profile


def test_each_enqueueing_has_every_step_of_the_buffer(tmp_path):
    run = profile(tmp_path, [host("opencl_extensions"), "command_buffer", "-"], env=pocl())
    in1, in2, out = run.column("select id from buffers order by id")
    calls = run.rows("select id, start_ns from calls where name = 'clEnqueueCommandBufferKHR'")
    waits = run.column("select end_ns from calls where name = 'clFinish' order by id")
    assert len(calls) == 3
    for call, waited_ns in zip(calls, waits, strict=True):
        steps = run.rows(
            "select direction, bytes, buffer_id, offset_bytes, src_buffer_id, id, start_ns, end_ns from transfers "
            "where call_id = ?1 and status = 'ok' union all select kernel, null, null, null, null, id, start_ns, "
            "end_ns from runs where call_id = ?1 and status = 'ok' order by id",
            call.id,
        )
        assert [step[:5] for step in steps] == [
            ("d2d", 4096, in1, 0, None),
            ("d2d", 100, in2, 16, in1),
            ("vadd", None, None, None, None),
        ]
        assert call.start_ns <= steps[0].start_ns <= steps[-1].end_ns <= waited_ns
        assert all(first.start_ns <= first.end_ns == then.start_ns for first, then in pairwise(steps))
    assert run.column("select buffer_id from run_args order by run_id, arg_index") == [in1, in2, out] * 3
    assert not {"unrecorded", "unknown_call"} & set(run.diagnostics())
