"""Follows Xilinx's DMA engines by their registers, whether PYNQ's driver or the program itself writes them."""

from __future__ import annotations

import ctypes
from typing import Any, Iterator, Protocol

from .library import UNKNOWN, Direction, Library, Role, TransferFlags
from .objects import Objects

# From a channel's first register, as in the AXI DMA's and the AXI CDMA's product guides.
CONTROL, STATUS, CURRENT, TAIL, ADDRESS, DESTINATION, LENGTH = 0x00, 0x04, 0x08, 0x10, 0x18, 0x20, 0x28
SEND, RECEIVE = 0x00, 0x30
RUN, RESET, CYCLIC = 0x1, 0x4, 0x10
HALTED, IDLE, ERRORS, COMPLETED = 0x1, 0x2, 0x770, 0x1000
# The words of a scatter-gather descriptor.
_NEXT, _BUFFER, _ASKED, _ARRIVED, _DESCRIPTOR_WORDS = 0, 2, 6, 7, 8
_LENGTH_BITS = 0x3FFFFFF


class Registers(Protocol):
    """What an engine needs of its block."""

    library: Library
    objects: Objects
    handle: Any
    device: int
    engine: Engine


class Engine:
    """One that moves nothing. The library tells an engine only of the accesses that it has asked for."""

    triggers: tuple[int, ...] = ()  # the registers whose writing begins a transfer

    def __init__(self, block: Registers) -> None:
        self.block, self.library = block, block.library

    def wrote(self, start_ns: int, offset: int, value: int) -> bool:
        """Returns whether it has recorded the write as a call."""
        return False

    def read(self, offset: int, value: int) -> None:
        pass

    def end_all(self) -> None:
        """The design is being replaced."""

    def tell_of(self, *offsets: int, writes: bool = True, reads: bool = False) -> None:
        for offset in offsets:
            self.library.tell_of(self.block.handle, offset, writes, reads)

    def word_at(self, offset: int) -> int:
        return int(self.library.last_written(self.block.handle, offset))

    def address_at(self, offset: int) -> int:
        return self.word_at(offset) | self.word_at(offset + 4) << 32


class _Channel:
    """Transfers that one status register ends."""

    def __init__(self, engine: Engine, offset: int, direction: Direction, name: str) -> None:
        self.block, self.library, self.offset, self.direction = (
            engine.block,
            engine.library,
            offset,
            direction,
        )
        self.function = self.library.function_named(name, Role.ENQUEUE)
        self.in_flight: list[tuple[int, list[int]]] = []  # each with its descriptors' addresses
        self.last_received = 0
        self.is_cyclic = False
        self.next_descriptor: int | None = None  # after a tail; else the register has it

    def begin(
        self, start_ns: int, address: int, size_bytes: int, descriptors: list[int], **more: int
    ) -> None:
        self.library.called(self.function, start_ns)
        op = self.library.transfer_began(
            self.block.device,
            address or UNKNOWN,
            size_bytes,
            more.get("direction", self.direction),
            more.get("flags", TransferFlags.STREAM),
            more.get("source", 0),
            start_ns,
        )
        self.in_flight += [(op, descriptors)] if op else []
        self.last_received = 0
        end_bits = 0 if self.is_cyclic else IDLE | ERRORS | (HALTED if descriptors else 0)
        self.library.await_status(self.block.handle, self.offset + STATUS, end_bits)

    def descriptor_at(self, address: int) -> Any:
        """Descriptors lie in ordinary buffers, which may be read. None if no buffer has it."""
        pointer = self.block.objects.pointer_to(address, 4 * _DESCRIPTOR_WORDS)
        return (ctypes.c_uint32 * _DESCRIPTOR_WORDS).from_address(pointer) if pointer else None

    def end(self, failed: bool = False, stopped_ns: int = 0) -> None:
        for op, descriptors in self.in_flight:
            if self.is_cyclic and stopped_ns:
                self.library.transfer_stopped(op, stopped_ns)
            else:
                self.library.transfer_ended(op, self.block.handle, self.offset + STATUS, failed)
            if self.direction == Direction.D2H:
                # In simple mode, nothing tells until the host reads the length.
                written = [self.descriptor_at(address) for address in descriptors]
                arrived = sum(words[_ARRIVED] & _LENGTH_BITS for words in written if words is not None)
                self.library.transfer_moved(op, arrived if arrived and not self.is_cyclic else UNKNOWN)
                self.last_received = 0 if descriptors else op
        self.in_flight = []
        self.library.await_status(self.block.handle, self.offset + STATUS, 0)

    def wrote_status(self, start_ns: int, value: int) -> bool:
        if value & COMPLETED and self.library.acknowledged(self.block.handle, self.offset + STATUS, start_ns):
            self.end()
            return True
        return False


class AxiDma(Engine):
    triggers = (SEND + TAIL, SEND + LENGTH, RECEIVE + TAIL, RECEIVE + LENGTH)

    def __init__(self, block: Registers) -> None:
        super().__init__(block)
        self.channels = {
            SEND: _Channel(self, SEND, Direction.H2D, "DMA.sendchannel.transfer"),
            RECEIVE: _Channel(self, RECEIVE, Direction.D2H, "DMA.recvchannel.transfer"),
        }
        self.halted: set[int] = set()  # known to be; one may have been started before the recording
        for first in self.channels:
            self.tell_of(*(first + offset for offset in (CONTROL, STATUS, CURRENT, TAIL, LENGTH)))
        self.tell_of(RECEIVE + LENGTH, reads=True)

    def wrote(self, start_ns: int, offset: int, value: int) -> bool:
        channel = self.channels[RECEIVE if offset >= RECEIVE else SEND]
        offset -= channel.offset
        if offset == STATUS:
            return channel.wrote_status(start_ns, value)
        if offset == CURRENT:
            channel.next_descriptor = None
        elif offset == CONTROL and value & RUN and not value & RESET:
            self.halted.discard(channel.offset)
        elif offset == CONTROL:
            for stopped in self.channels.values() if value & RESET else [channel]:
                self.halted.add(stopped.offset)
                stopped.end(stopped_ns=start_ns)
        elif channel.offset not in self.halted and offset == TAIL:
            return self.gather(channel, start_ns, value)
        elif channel.offset not in self.halted and value:
            channel.end()  # the host knows that the last one is over, or it could not begin another
            channel.begin(start_ns, self.address_at(channel.offset + ADDRESS), value & _LENGTH_BITS, [])
            return True
        return False

    def chain(self, channel: _Channel, tail: int) -> Iterator[tuple[int, Any]]:
        """The descriptors up to the tail, or once round. The tail's high word is written later, so it is not compared."""
        address, seen = channel.next_descriptor or self.address_at(channel.offset + CURRENT), set()
        while address not in seen:
            seen.add(address)
            words = channel.descriptor_at(address)
            yield address, words
            if words is None:
                return
            channel.next_descriptor = words[_NEXT] | words[_NEXT + 1] << 32
            if address & 0xFFFFFFFF == tail:
                return
            address = channel.next_descriptor

    def gather(self, channel: _Channel, start_ns: int, tail: int) -> bool:
        if channel.is_cyclic and channel.in_flight:
            return False
        channel.is_cyclic = bool(self.word_at(channel.offset + CONTROL) & CYCLIC)
        chain = list(self.chain(channel, tail))
        pieces = [
            (words[_BUFFER] | words[_BUFFER + 1] << 32, words[_ASKED] & _LENGTH_BITS)
            for _, words in chain
            if words is not None
        ]
        is_whole = len(pieces) == len(chain)
        is_one_piece = is_whole and all(sum(piece) == after[0] for piece, after in zip(pieces, pieces[1:]))
        # Nothing tells how often a cyclic one went round.
        size_bytes = sum(size for _, size in pieces) if is_whole and not channel.is_cyclic else UNKNOWN
        channel.begin(start_ns, pieces[0][0] if is_one_piece else 0, size_bytes, [at for at, _ in chain])
        return True

    def read(self, offset: int, value: int) -> None:
        channel = self.channels[RECEIVE if offset >= RECEIVE else SEND]
        if offset - channel.offset == STATUS:
            channel.end(failed=bool(value & ERRORS))
        elif channel.last_received:
            self.library.transfer_moved(channel.last_received, value & _LENGTH_BITS)

    def end_all(self) -> None:
        for channel in self.channels.values():
            channel.end()


class AxiCdma(Engine):
    """It copies from one address to another. One that lies in no buffer is in the design, as a BRAM is."""

    triggers = (LENGTH,)

    def __init__(self, block: Registers) -> None:
        super().__init__(block)
        self.channel = _Channel(self, 0, Direction.D2D, "CDMA transfer")
        self.tell_of(STATUS, TAIL, LENGTH)

    def wrote(self, start_ns: int, offset: int, value: int) -> bool:
        if offset == STATUS:
            return self.channel.wrote_status(start_ns, value)
        if not value:
            return False
        self.channel.end()
        if offset == TAIL:  # its descriptors differ from the AXI DMA's, and are not read
            self.channel.begin(start_ns, 0, UNKNOWN, [], flags=TransferFlags.COPY)
            return True
        objects = self.block.objects
        source, destination = self.address_at(ADDRESS), self.address_at(DESTINATION)
        read, written = objects.buffer_at(source), objects.buffer_at(destination)
        if (read is None) == (written is None):
            address, more = destination, {"direction": Direction.D2D, "source": objects.buffer_key(read)}
        else:
            address = source if written is None else destination
            more = {"direction": Direction.H2D if written is None else Direction.D2H}
        self.channel.begin(start_ns, address, value & _LENGTH_BITS, [], flags=TransferFlags.COPY, **more)
        return True

    def read(self, offset: int, value: int) -> None:
        self.channel.end(failed=bool(value & ERRORS))

    def end_all(self) -> None:
        self.channel.end()


class Unknown(Engine):
    """A block that nothing describes. It is an AXI DMA if a channel that runs is given a buffer and a length that fits."""

    # After so many other writes to where the lengths would be, it is spared the cost of being asked.
    _MOST_DOUBTS = 8

    def __init__(self, block: Registers) -> None:
        super().__init__(block)
        self.doubts = 0
        self.tell_of(SEND + LENGTH, RECEIVE + LENGTH)

    def wrote(self, start_ns: int, offset: int, value: int) -> bool:
        first, objects = offset - LENGTH, self.block.objects
        runs = self.word_at(first + CONTROL) & RUN
        fits = runs and value and objects.pointer_to(self.address_at(first + ADDRESS), value)
        if fits and self.library.rule_out_kernel(self.block.handle):
            self.block.engine = AxiDma(self.block)
            return self.block.engine.wrote(start_ns, offset, value)
        self.doubts += 1
        if self.doubts == self._MOST_DOUBTS:
            self.tell_of(SEND + LENGTH, RECEIVE + LENGTH, writes=False)
        return False
