// The AXI-Lite registers of vadd, laid out as Vitis HLS lays out those of an ap_ctrl_hs kernel.
`timescale 1ps / 1ps
module control_registers (
    input logic clock,
    input logic AWVALID, WVALID, BREADY, ARVALID, RREADY,
    output logic AWREADY, WREADY, BVALID, ARREADY, RVALID,
    input logic [7:0] AWADDR, ARADDR,
    input logic [31:0] WDATA,
    output logic [31:0] RDATA,
    output logic ap_start,
    input logic ap_done, ap_idle, ap_ready,
    output logic [31:0] in1, in2, out, size  // the memory needs only an address' lower half
);
  localparam CONTROL = 8'h00, IN1 = 8'h10, IN2 = 8'h1c, OUT = 8'h28, SIZE = 8'h34;
  logic was_done = 0;

  assign AWREADY = AWVALID && WVALID && !BVALID;
  assign WREADY = AWREADY;
  assign ARREADY = !RVALID;

  always_ff @(posedge clock) begin
    if (BREADY) BVALID <= 0;
    if (RREADY) RVALID <= 0;
    if (ap_ready) ap_start <= 0;
    if (AWREADY) begin
      BVALID <= 1;
      case (AWADDR)
        CONTROL: if (WDATA[0]) ap_start <= 1;
        IN1: in1 <= WDATA;
        IN2: in2 <= WDATA;
        OUT: out <= WDATA;
        SIZE: size <= WDATA;
        default: ;
      endcase
    end
    if (ARVALID && ARREADY) begin
      RVALID <= 1;
      RDATA  <= ARADDR == CONTROL ? {29'b0, ap_idle, was_done, ap_start} : 0;
      if (ARADDR == CONTROL) was_done <= 0;
    end
    if (ap_done) was_done <= 1;
  end
endmodule
