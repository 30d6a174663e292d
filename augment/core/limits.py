"""Every limit on what is accepted. docs/limits.md says what each covers."""

from tfrecord_io import limits as _records
from tfrecord_io.limits import Limit

PIXELS = Limit("AUGSCOPE_MAX_PIXELS", 250_000_000, "pixels")
RECORD_BYTES = _records.RECORD_BYTES
TEXT_BYTES = Limit("AUGSCOPE_MAX_TEXT_BYTES", 2_500_000_000, "bytes")
CLASS_LIST_BYTES = Limit("", 20_000_000, "bytes")
"""Any file with a likely name is tried, so a larger one is passed over, and is no error."""
UNPACKED_BYTES = _records.UNPACKED_BYTES
UNPACK_RATIO = _records.UNPACK_RATIO
COPIED_BYTES = Limit("AUGSCOPE_MAX_COPIED_BYTES", 50_000_000_000, "bytes")
CACHED_BYTES = Limit("AUGSCOPE_MAX_CACHED_BYTES", 8_000_000_000, "bytes")
TAR_HEADER_BYTES = Limit("", 65_536, "bytes")
BRACE_NAMES = Limit("", 100_000, "names")
FILES_AROUND = Limit("", 2_000_000, "files")
"""The folder above an annotation file may be a whole disk."""
WEB_FOLDER_DEPTH = Limit("", 24, "folders")
INDEX_PAGE_BYTES = Limit("", 100_000_000, "bytes")
UNSIZED_BYTES = Limit("", 1 << 28, "bytes")
COPIES = Limit("", 1_000_000, "copies")
SHARDS = Limit("", 99_999, "shards")
"""Their names have five digits."""
CLASSES = Limit("", 1_000_000, "classes")
FIELDS = Limit("AUGSCOPE_MAX_FIELDS", 1_000, "fields")

CONFIG_BYTES = Limit("AUGSCOPE_MAX_CONFIG_BYTES", 1_000_000, "bytes")
YAML_VALUES = Limit("AUGSCOPE_MAX_YAML_VALUES", 100_000, "values, counting those that aliases repeat")
YAML_DEPTH = Limit("", 40, "levels of nesting")
STEPS = Limit("AUGSCOPE_MAX_STEPS", 1_000, "steps")
BRANCH_DEPTH = Limit("", 8, "levels of branches")
ORDERED_BRANCHES = Limit("", 8, "branches")
MIXED_RECORDS = Limit("AUGSCOPE_MAX_MIXED_RECORDS", 32, "records")
VALUE_CHARACTERS = Limit("", 500, "characters")
PAIRED_KEYPOINTS = Limit("", 10_000, "keypoints")
ATTEMPTS = Limit("", 100_000, "attempts")
OUTPUT_PIXELS = Limit("AUGSCOPE_MAX_OUTPUT_PIXELS", 64_000_000, "pixels")
MODEL_BYTES = Limit("", 2**31 - 1, "bytes")
"""No protobuf message is larger."""
PROBED_EXAMPLES = Limit("", 2_000, "examples")
"""The head's work grows with the cube of their number."""
FEATURES = Limit("", 65_536, "features")

UPLOAD_BYTES = Limit("AUGSCOPE_MAX_UPLOAD_BYTES", 500_000_000, "bytes")
UPLOAD_FILES = Limit("", 20_000, "files")
UPLOAD_LIST_BYTES = Limit("", 20_000_000, "bytes")
VISITOR_BYTES = Limit("AUGSCOPE_MAX_VISITOR_BYTES", 1_000_000_000, "bytes")
VISITORS = Limit("AUGSCOPE_MAX_VISITORS", 200, "visitors")
