"""Runs in the judges' environment, which has no Augscope. It answers pickled calls to the functions of one script."""

import gc
import os
import pickle
import runpy
import sys
import traceback

if __name__ == "__main__":
    gc.set_threshold(50_000)  # The libraries make millions of objects as they are imported.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # The libraries print.
    functions = runpy.run_path(sys.argv[1])
    while sys.stdin.buffer.peek(1):
        name, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = None, functions[name](*arguments)
        except Exception:
            answer = traceback.format_exc(), None
        pickle.dump(answer, answers)
        answers.flush()
    gc.freeze()
