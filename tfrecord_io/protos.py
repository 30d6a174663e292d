"""TensorFlow's message layouts, in a descriptor pool of our own.

Registering them in the default pool would clash with TensorFlow in the same process.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {
    "bytes": _Field.TYPE_BYTES,
    "float": _Field.TYPE_FLOAT,
    "int64": _Field.TYPE_INT64,
    "string": _Field.TYPE_STRING,
}
# Each field is (number, name, type); a star marks a repeated one.
_MESSAGES = {
    "BytesList": [(1, "value", "*bytes")],
    "FloatList": [(1, "value", "*float")],
    "Int64List": [(1, "value", "*int64")],
    "Feature": [(1, "bytes", "BytesList"), (2, "float", "FloatList"), (3, "int64", "Int64List")],
    "FeatureEntry": [(1, "key", "string"), (2, "value", "Feature")],
    "Features": [(1, "feature", "*FeatureEntry")],
    "Steps": [(1, "feature", "*Feature")],
    "StepsEntry": [(1, "key", "string"), (2, "value", "Steps")],
    "Lists": [(1, "steps", "*StepsEntry")],
    # On the wire, an Example is a SequenceExample with no feature lists.
    "SequenceExample": [(1, "context", "Features"), (2, "lists", "Lists")],
    "Dimension": [(1, "size", "int64")],
    "Shape": [(2, "dim", "*Dimension")],
    "Tensor": [(1, "dtype", "int64"), (2, "shape", "Shape"), (4, "content", "bytes")],
}


def _build_pool() -> descriptor_pool.DescriptorPool:
    file = descriptor_pb2.FileDescriptorProto(name="tfrecord_io.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        message.options.map_entry = name.endswith("Entry")
        for number, field_name, written in fields:
            kind = written.lstrip("*")
            label = _Field.LABEL_OPTIONAL if kind == written else _Field.LABEL_REPEATED
            field = message.field.add(name=field_name, number=number, label=label)
            field.type = _SCALARS.get(kind, _Field.TYPE_MESSAGE)
            if kind not in _SCALARS:
                field.type_name = f".{kind}"
            if name == "Feature":
                field.oneof_index = 0
        if name == "Feature":
            message.oneof_decl.add(name="kind")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _build_pool()
SequenceExampleMessage: Any = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("SequenceExample"))
TensorMessage: Any = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("Tensor"))
