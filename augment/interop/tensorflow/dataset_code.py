"""Generated TensorFlow code that reads the user's own shards, to stand beside the pipeline's."""

from augment.datasets.record_set import RecordSet
from augment.interop.tensorflow.codegen import generate
from augment.interop.tensorflow.parsing import parsing_code
from augment.pipeline.pipeline import Pipeline

_DATASET = '''def samples(epoch=0, training=True, split={split!r}, shuffle=False):
    """One pass, unbatched. Records are numbered before any shuffle, so each draws what the preview drew."""
    def read(path, compression, first):
        return tf.data.TFRecordDataset(path, compression).enumerate(first)

    def process(index, record):
        sample = (augment if training else prepare_eval)(parse(record), index, epoch)
        return dict(sample, index=index)

    paths, compressions, firsts = zip(*FILES[split])
    files = tf.data.Dataset.from_tensor_slices((list(paths), list(compressions), tf.constant(firsts, tf.int64)))
    if shuffle:
        records = files.shuffle(len(paths)).interleave(read, cycle_length=16).shuffle(SHUFFLE_BUFFER)
    else:
        records = files.flat_map(read)
    return records.map(process, num_parallel_calls=tf.data.AUTOTUNE)


def dataset(batch_size=32, training=True, split={split!r}, first_epoch=0):
    """Batches of {pair} for model.fit. Each pass is the next epoch, which is the copy number of its draws."""
    def one_pass(epoch):
        each = samples(epoch, training, split, shuffle=training)
        padding = {{key: tf.zeros([], spec.dtype) for key, spec in each.element_spec.items()}}
        if "box_labels" in padding:
            padding["box_labels"] -= 1
        return each.padded_batch(batch_size, padding_values=padding)

    passes = tf.Variable(first_epoch - 1, dtype=tf.int64, trainable=False)
    batches = tf.data.Dataset.from_tensors(0).map(lambda _: passes.assign_add(1)).flat_map(one_pass)
    batches = batches.apply(tf.data.experimental.assert_cardinality(-(-RECORDS[split] // batch_size)))
    return batches.map(lambda batch: {target}).prefetch(tf.data.AUTOTUNE)'''


def generate_with_source(pipeline: Pipeline, dataset: RecordSet) -> str:
    parsing = parsing_code(dataset)
    fields = parsing.fields
    targets = [key for key in fields if key != "image"]
    target = 'batch["image"]'
    if targets:
        named = ", ".join(f'"{key}": batch["{key}"]' for key in targets)
        target = f"({target}, {{{named}}})" if len(targets) > 1 else f'({target}, batch["{targets[0]}"])'
    files, counts = parsing.files, parsing.counts
    split = next((name for name in files if name.startswith("train")), next(iter(files)))
    pair = (
        f"(image, {', '.join(targets)})"
        if len(targets) == 1
        else "(image, targets)"
        if targets
        else "images alone, since no label was found,"
    )
    lines = [
        "# For each split: every file, its compression, and the index of its first record.",
        "FILES = {",
        *(
            line
            for name, rows in files.items()
            for line in (f"    {name!r}: [", *(f"        {row!a}," for row in rows), "    ],")
        ),
        "}",
        f"RECORDS = {counts!r}",
        "SHUFFLE_BUFFER = 2048",
        "FEATURES = {",
        *(f"    {key!a}: {spec}," for key, spec in parsing.specs.items()),
        "}\n\n",
        "def parse(record):",
        "    features = tf.io.parse_single_example(record, FEATURES)",
        *(f"    {line}" for line in parsing.statements),
        "    return {",
        *(f'        "{key}": {value},' for key, value in fields.items()),
        "    }\n\n",
        _DATASET.format(split=split, pair=pair, target=target),
    ]
    return generate(pipeline, "\n".join(lines))
