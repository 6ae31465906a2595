"""The measurements and figures of docs/theory.md."""
