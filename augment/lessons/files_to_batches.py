import threading
from collections import deque
from contextlib import suppress
from typing import Annotated

from augment.core.sample import Sample
from augment.interop.stream import Stream
from augment.lessons.declaration import Shown, Table, Tokens, lesson
from augment.ops.parameters import Number

_LABELS = [label for label in range(4) for _ in range(8)]
_BATCH = 4
_NAMES = [
    ["List and shuffle the files", "`list_files`", "`string_input_producer`"],
    ["Read and parse", "`TFRecordDataset`, `interleave`", "`TFRecordReader`"],
    ["Preprocess on several threads", "`map(num_parallel_calls)`", "`QueueRunner`"],
    ["Shuffle", "`shuffle`", "`RandomShuffleQueue`, `min_after_dequeue`"],
    ["Batch", "`batch`, `padded_batch`", "`batch`, `shuffle_batch`, `dynamic_pad`"],
    ["Epochs", "`repeat`", "`num_epochs`"],
    ["Keep some ready", "`prefetch`", "`FIFOQueue`"],
    ["Stop every thread at an error or the end", "built in", "`Coordinator`"],
]


def fifo_takes() -> list[int]:
    """Five times: take one, and put it back plus 1."""
    queue, taken = deque([0, 10]), list[int]()
    for _ in range(5):
        taken.append(queue.popleft())
        queue.append(taken[-1] + 1)
    return taken


def _on_threads(failing: int) -> str:
    """Really runs three threads, one of which meets a bad record."""

    def read(place: int) -> int:
        workers.add(threading.current_thread())
        if place == failing:
            raise ValueError
        return place

    workers, arrived = set[threading.Thread](), list[int]()
    with suppress(ValueError):
        arrived.extend(Stream(range(len(_LABELS) + 1)).map(read, workers=3))
    running = sum(thread.is_alive() for thread in workers)
    return (
        f"the reader gets {len(arrived)} records, in order, and then the error, and {running} threads are left running"
    )


def _tokens(title: str, places: list[int]) -> Tokens:
    return Tokens(title, [(str(_LABELS[place]), _LABELS[place]) for place in places])


def _listed(stream: Stream) -> str:
    return " ".join(str(batch.tolist()) for batch in stream)


@lesson(
    9,
    "Your records are sorted by class, and you shuffle with a buffer much smaller than a class. "
    "What is in the first batches?",
    ("A fair mix of all classes", "Nearly only the first class"),
    right=1,
    tf="""
    labels = tf.data.Dataset.from_tensor_slices([label for label in range(4) for _ in range(8)])
    batches = labels.shuffle({buffer}).batch(4).repeat(2).prefetch(1)

    ragged = tf.data.Dataset.range(1, 4).map(lambda n: tf.range(1, n + 1))
    result = next(iter(ragged.padded_batch(3)))
    """,
    uses_picture=False,
)
def files_to_batches(
    picture: Sample,
    buffer: Annotated[
        int, Number("Records in the shuffle buffer.", (1, 32), limits=(1, 1000), whole=True, drawn=False)
    ] = 4,
    step: Annotated[int, Number("Records taken out so far.", (0, 32), limits=(0, 32), whole=True, drawn=False)] = 12,
) -> Shown:
    """From files to batches."""
    places, five = range(len(_LABELS)), Stream(range(5))
    order = list(Stream(places).shuffle(buffer, seed=0))
    mixed = [len({_LABELS[place] for place in batch}) for batch in Stream(order).batch(_BATCH)]
    padded = next(iter(Stream(range(1, 4)).map(lambda n: list(range(1, n + 1))).padded_batch(3)))
    return Shown(
        [
            "`shuffle` holds a buffer, hands out one of its records at random, "
            "and takes in the next. A record can come early "
            "only by the buffer's length. Move the step to watch it.",
            _tokens("Still in the files", list(places[step + buffer :])),
            _tokens("In the buffer", [place for place in places[: step + buffer] if place not in order[:step]]),
            *(
                _tokens(f"Batch {n + 1}", batch.tolist())
                for n, batch in enumerate(Stream(order).take(step).batch(_BATCH))
            ),
            f"A batch holds {sum(mixed) / len(mixed):.1f} of the {len(set(_LABELS))} classes on average. "
            f"The cure is a buffer "
            "as large as the data, or shuffling once when the shards are written.",
            Table(
                ["The order of stages matters", "Gives"],
                [
                    ["`shuffle`, `batch`", _listed(five.shuffle(5, seed=1).batch(2))],
                    ["`batch`, `shuffle`: the same pairs in every epoch", _listed(five.batch(2).shuffle(5, seed=1))],
                    ["`batch`, `repeat`: a short batch ends each epoch", _listed(five.batch(2).repeat(2))],
                    ["`repeat`, `batch`: epochs run together", _listed(five.repeat(2).batch(2))],
                    ["`padded_batch`, for unequal lengths", str(padded.tolist())],
                ],
            ),
            "TensorFlow 1 built all this from queues, "
            "filled by threads that a coordinator stopped together. A FIFO queue keeps "
            f"the order: start with 0 and 10, put each back plus 1, and you take {', '.join(map(str, fifo_takes()))}.",
            _tokens("A FIFO queue", list(places[step : step + buffer])),
            "That is the same buffer as a FIFO queue: it keeps records ready, "
            "and mixes nothing. When a thread fails, the "
            f"others must stop too. If three threads read, and the record at this step is bad, {_on_threads(step)}.",
            Table(["Stage", "tf.data", "TensorFlow 1"], _NAMES),
        ],
        padded,
        source="sample:digits",
    )
