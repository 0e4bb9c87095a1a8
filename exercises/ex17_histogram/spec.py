import numpy as np

from autograder.exercise import Case, Exercise, blocks_for

BLOCK = 256
LETTERS = 26
# Every byte, with more of the letters at the ends of the alphabet and of the bytes next to them.
BYTES = np.frombuffer(bytes(range(256)) + b"@AZ[`az{" * 8 + b"eeetto  " * 24, np.uint8)


def arrays(rng, n):
    text = BYTES[rng.integers(BYTES.size, size=n, dtype=np.uint16)]
    text[0], text[-1] = ord("a"), ord("Z")  # so that skipping either end shows
    return {"text": text, "counts": np.zeros(LETTERS, np.int32)}


def launch(count_letters, text, counts, n):
    count_letters((blocks_for(n, BLOCK),), (BLOCK,), (text, counts, np.int32(n)))


def reference(text):
    each = np.bincount(text, minlength=256)
    return {"counts": each[ord("a") :][:LETTERS] + each[ord("A") :][:LETTERS]}


exercise = Exercise(
    title="Count letters with atomics",
    chapter="Histogram",
    signatures=["count_letters(const unsigned char* text, int* counts, int n)"],
    cases=[Case(n=1000), Case(n=1), Case(n=256), Case(n=5003)],
    full_size=Case(n=16_000_057),
    arrays=arrays,
    launch=launch,
    reference=reference,
)
