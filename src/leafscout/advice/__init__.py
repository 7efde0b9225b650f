"""Disease facts as data, and the rules that turn them into advice."""
