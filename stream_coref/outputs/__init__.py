"""Output events as files. Everything here takes events as they read in JSON (`wire.to_fields`)."""
