"""An oracle for source breaks: `python -m benchmarks.oracle --help`. It shares no code with the checks."""
