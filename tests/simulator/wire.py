"""The messages between libxrt_hwemu and a simulator: a header and a body, both protobufs, on a unix socket."""

import os
import socket
import time

from google.protobuf import descriptor_pb2, message_factory, text_format
from google.protobuf.unknown_fields import UnknownFieldSet

CLOSE, ALLOCATE, FREE, TO_DEVICE, FROM_DEVICE, WRITE, READ, TIMESTAMP = 1, 4, 5, 6, 7, 9, 11, 17
WITHOUT_RESULT = {14, 15, 16, 18, 19}

# A reply's header has no kind. Each request has fields of its own, which the simulators take by number.
SCHEMA = """
name: "wire.proto"
message_type {
  name: "Header"
  field { name: "size" number: 1 type: TYPE_FIXED64 label: LABEL_OPTIONAL }
  field { name: "kind" number: 2 type: TYPE_FIXED32 label: LABEL_OPTIONAL }
}
message_type { name: "Request" }
message_type {
  name: "Reply"
  field { name: "value" number: 1 type: TYPE_UINT64 label: LABEL_OPTIONAL }
  field { name: "data" number: 2 type: TYPE_BYTES label: LABEL_OPTIONAL }
}
"""
_MESSAGES = message_factory.GetMessages([text_format.Parse(SCHEMA, descriptor_pb2.FileDescriptorProto())])
Header, Request, Reply = _MESSAGES["Header"], _MESSAGES["Request"], _MESSAGES["Reply"]
CLOSING = Header(size=0, kind=CLOSE).SerializeToString()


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
    """Yields each one's kind, and its fields by number."""
    stream = connection.makefile("rb")
    while len(data := stream.read(len(CLOSING))) == len(CLOSING):
        header = Header.FromString(data)
        request = Request.FromString(stream.read(header.size))
        yield header.kind, {field.field_number: field.data for field in UnknownFieldSet(request)}


def reply(connection, value=None, data=None):
    body = Reply(value=value, data=None if data is None else bytes(data)).SerializeToString()
    connection.sendall(Header(size=len(body)).SerializeToString() + body)
