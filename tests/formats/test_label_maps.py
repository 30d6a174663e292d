import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from augment.formats.label_maps import format_label_map, parse_label_map

PROTO = """
name: "label_map.proto"
message_type {
  name: "Item"
  field { name: "name" number: 1 type: TYPE_STRING label: LABEL_OPTIONAL }
  field { name: "id" number: 2 type: TYPE_INT32 label: LABEL_OPTIONAL }
}
message_type {
  name: "LabelMap"
  field { name: "item" number: 1 type: TYPE_MESSAGE type_name: "Item" label: LABEL_REPEATED }
}
"""
POOL = descriptor_pool.DescriptorPool()
POOL.Add(text_format.Parse(PROTO, descriptor_pb2.FileDescriptorProto()))
LabelMap = message_factory.GetMessageClass(POOL.FindMessageTypeByName("LabelMap"))
NAMES = dict(enumerate(["cat", "big dog", "猫 é", "carpenter's kit", '12" {tyre} #1', "a\\b", "two\nlines\t\0"]))


def read_by_protobuf(text):
    return {item.id: item.name for item in text_format.Merge(text, LabelMap(), allow_unknown_field=True).item}


def test_protobuf_reads_what_we_write_and_so_do_we():
    written = format_label_map(NAMES)
    assert read_by_protobuf(written) == parse_label_map(written) == NAMES


@pytest.mark.parametrize(
    "style", [{"as_utf8": True}, {"as_utf8": False}, {"as_one_line": True, "pointy_brackets": True}]
)
def test_we_read_what_protobuf_writes(style):
    message = LabelMap(item=[{"id": number, "name": name} for number, name in NAMES.items()])
    assert parse_label_map(text_format.MessageToString(message, **style)) == NAMES


def test_names_are_written_in_order_of_id_and_as_they_are_spelt():
    assert (
        format_label_map({2: "猫", 1: "men's"})
        == 'item {\n  id: 1\n  name: "men\'s"\n}\nitem {\n  id: 2\n  name: "猫"\n}\n'
    )


@pytest.mark.parametrize(
    "text",
    [
        "item { id: 1 name: 'cat' keypoints { id: 0 label: 'nose' } frequency: FREQUENT }",
        "item { id: 1, name: 'cat'; }, item { name: 'dog'; id: 2 };",
        "item: [{ id: 1 name: 'cat' }, { id: 2 name: 'dog' }]",
        "# item { id: 9 name: 'old' }\nitem { id: 1 name: 'cat' }  # it's {",
        "item { id: 1 name: 'cat' } item { id: 1 name: 'dog' name: 'bird' }",
    ],
)
def test_valid_forms_are_read_as_protobuf_reads_them(text):
    assert parse_label_map(text) == read_by_protobuf(text) != {}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Item { ID: 1 Name: 'cat' }", "cat"),
        ("item { id: '1' name: 'cat' }", "cat"),
        ("item { id: 1 name: cat }", "cat"),
        ("item { id: 1 name: \u2018cat\u2019 }", "cat"),
        ("item { id = 1 name = 'cat' }", "cat"),
        (r"item { id: 1 name: 'C:\Users\bird' }", r"C:\Users\bird"),
        ("item { id: 1 name: 'cat' } item { id: 2 name: 'do", "cat"),
    ],
)
def test_slips_of_typing_are_forgiven(text, name):
    assert parse_label_map(text) == {1: name}


@pytest.mark.parametrize(("name", "shown"), [("/m/0bt9lr", "Dog"), ("n02084071", "Dog"), ("", "Dog"), ("dog", "dog")])
def test_a_display_name_stands_in_for_a_code(name, shown):
    assert parse_label_map(f"item {{ id: 1 name: '{name}' display_name: 'Dog' }}") == {1: shown}


def test_real_label_maps_are_read_as_protobuf_reads_them(corpus):
    texts = [path.read_text("utf-8") for path in corpus.glob("tfrecords/*/*label_map.pbtxt")]
    assert texts
    for text in texts:
        assert parse_label_map(text) == read_by_protobuf(text) != {}
