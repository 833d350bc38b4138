"""Coverage-guided fuzzing with atheris: `python -m tests.soak.fuzz lox|trees SECONDS FOLDER`.

It goes on after a failed check, and writes the shortest input of each kind to FOLDER/findings, with its traceback.
A later run with the same folder starts from the corpus that this one built.
"""

import sys
import traceback
from importlib import import_module
from pathlib import Path

import atheris

INSTRUMENTED = {
    "lox": ["fastsite.languages.lox", "fastsite.hosting", "fastsite.binding"],
    "trees": ["fastsite.expr", "fastsite.compiler"],
}


def record(data, error, folder):
    place = traceback.extract_tb(error.__traceback__)[-1]
    path = folder / f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
        path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)), errors="backslashreplace")


def main(name, seconds, folder):
    with atheris.instrument_imports(include=["fastsite"]):
        for module in INSTRUMENTED[name]:
            import_module(module)
        target = import_module(f"tests.soak.fuzz_{name}")
        seeds = target.seeds()
        target.check(seeds[0])  # so that what loads on first use is instrumented too
    corpus, findings, words = (Path(folder, part) for part in ("corpus", "findings", "words"))
    for each in corpus, findings:
        each.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    escaped = ["".join(f"\\x{byte:02x}" for byte in word.encode()) for word in target.WORDS]
    words.write_text("".join(f'"{word}"\n' for word in escaped))

    def check(data):
        try:
            target.check(data)
        except Exception as error:
            record(data, error, findings)

    options = [f"-max_total_time={seconds}", "-max_len=300", "-timeout=120", f"-artifact_prefix={findings}/"]
    atheris.Setup([sys.argv[0], *options, *[f"-dict={words}"] * bool(escaped), str(corpus)], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
