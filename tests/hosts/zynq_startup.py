"""As PYTHONSTARTUP, this gives a notebook's kernel the modelled Zynq, and the overlay of examples/zynq_dma.ipynb."""

import zynq_board

zynq_board.open_board(False)
zynq_board.write_overlay("axi_dma_0")
