"""Transcript formats: bytes in, input events out. `docs/formats.md` lists them.

    a live record  -> payloads.read_payload -> items -> assembly.assemble -> input events
    files          -> files.read_files      -> whole calls, each in time order

`items` says what a reader yields. A vendor's reader is one file in `vendors/`, and keeps no state.
"""
