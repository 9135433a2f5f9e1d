"""Arguments in descriptors and pairs, the driver's numbering of CUs, and syncs that move nothing."""

import pytest
from support.card import host, profile, xclbin


@pytest.mark.parametrize(
    "scenario, design",
    [
        ("addresses", "fast_adapter"),
        ("variadic", "fast_adapter"),
        ("key_value", "vadd_x1"),
        ("exec_write", "vadd_x1"),
    ],
)
def test_a_run_has_its_buffers_whatever_the_form_of_its_packet(tmp_path, scenario, design):
    run = profile(tmp_path, [host("xrt_packets"), scenario, xclbin(design)])
    assert len(run.truth.of("run")) == 1
    buffers = run.column("select id from buffers order by id")
    assert run.rows("select name, buffer_id from run_args order by arg_index") == list(
        zip(["in1", "in2", "out"], buffers, strict=True)
    )


@pytest.mark.parametrize("program, scenario", [("xrt_packets", "key_value"), ("xrt_loops", "serial")])
def test_cus_are_numbered_by_their_interrupts(tmp_path, program, scenario):
    run = profile(tmp_path, [host(program), scenario, xclbin("crossed_interrupts")])
    true_cus = [entry.where for entry in run.truth.of("run")]
    assert true_cus[0] == "vadd_2"
    assert run.column("select cu from runs order by id") == true_cus


def test_the_sync_of_a_p2p_buffer_is_no_traffic(tmp_path):
    run = profile(tmp_path, [host("xrt_packets"), "peer_to_peer", xclbin("vadd_x1")])
    assert (
        run.column("select kind from transfers") == [entry.what for entry in run.truth.intervals] == ["cache"]
    )


def test_an_npus_xclbin_has_no_link_and_its_vadd_is_no_cu(tmp_path):
    run = profile(tmp_path, [host("xrt_packets"), "cacheable", xclbin("npu")])
    assert run.column("select kind from transfers") == ["cache"]
    assert run.value("select count(*) from _compute_units") == 0
