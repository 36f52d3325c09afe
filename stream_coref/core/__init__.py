"""The engine: dialog state, attention, linking, rewriting and clustering. No I/O, and no model."""
