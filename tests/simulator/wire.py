"""The messages between libxrt_hwemu and a simulator: protobuf fields behind a fixed header, on a unix socket."""

import os
import socket
import struct
import time

REQUEST_HEADER = struct.Struct("<BQBI")  # tag, length, tag, kind
REPLY_HEADER = struct.Struct("<BQ")
LENGTH_TAG, KIND_TAG = 0x09, 0x15


def _read_varint(data, position):
    value = shift = 0
    while True:
        byte, position = data[position], position + 1
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, position


def _varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def decode(data):
    fields, position = {}, 0
    while position < len(data):
        key, position = _read_varint(data, position)
        if key & 7 == 0:
            fields[key >> 3], position = _read_varint(data, position)
            continue
        length, position = _read_varint(data, position) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], position)
        fields[key >> 3], position = data[position : position + length], position + length
    return fields


def encode(*values):
    """As fields 1, 2, ...: integers and bytes."""
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + bytes(value)
        for number, value in enumerate(values, 1)
    )


def connect(prefix=""):
    """To a socket of the library that started this process."""
    path = f"/tmp/{os.environ['USER']}/{prefix}{os.environ['EMULATION_SOCKETID']}"
    for _ in range(3000):
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(path) == 0:
            return connection
        connection.close()
        time.sleep(0.01)
    raise SystemExit(f"nothing listens at {path}")


def requests(connection):
    stream = connection.makefile("rb")
    while len(header := stream.read(REQUEST_HEADER.size)) == REQUEST_HEADER.size:
        _, length, _, kind = REQUEST_HEADER.unpack(header)
        yield kind, decode(stream.read(length))


def reply(connection, *values):
    body = encode(*values)
    connection.sendall(REPLY_HEADER.pack(LENGTH_TAG, len(body)) + body)
